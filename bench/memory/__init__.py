"""What comes back from memory after the conversation is gone. See `python -m bench.memory --help`."""
