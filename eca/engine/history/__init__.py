"""Going back to a thread's earlier steps: fork, rewind, replay and diff."""
