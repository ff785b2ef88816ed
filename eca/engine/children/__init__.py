"""Child threads: creating them, running them here or on workers, and reading how far they are."""
