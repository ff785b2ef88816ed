"""Indexing the log, and ranking its passages for a query."""
