"""Running each command exactly once, even if eca is killed."""
