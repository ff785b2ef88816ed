"""Benchmarks of what memory retrieves after the conversation is gone. See `python -m bench.memory --help`."""
