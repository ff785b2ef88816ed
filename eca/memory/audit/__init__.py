"""Checks the claims in an answer against the log."""
