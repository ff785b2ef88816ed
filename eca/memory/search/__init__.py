"""Indexes the log, and ranks its passages for a query."""
