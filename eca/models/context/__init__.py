"""Building each request from the log, and keeping it inside the model's context window."""
