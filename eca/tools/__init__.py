"""The tools that the model may call. A tool changes nothing itself: it returns what it saw, or a proposed effect."""
