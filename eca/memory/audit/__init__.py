"""Checking the claims of an answer against the log."""
