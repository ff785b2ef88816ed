"""Builds each model request from the log, and keeps it inside the model's context window."""
