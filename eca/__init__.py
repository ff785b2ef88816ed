"""A terminal coding agent whose work cannot be lost."""
