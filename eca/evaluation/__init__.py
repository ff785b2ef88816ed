"""Evaluation of harnesses: deriving one from another, running suites of tasks, and comparing the results."""
