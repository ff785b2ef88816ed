"""Side effects on the world outside the graph. Each is written to the journal, so that it happens only once."""
