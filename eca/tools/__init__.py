"""The tools that the model may call. None changes anything: each returns what it saw, or what it wants done."""
