"""Processes that run queued threads, and take over those of one that has died."""
