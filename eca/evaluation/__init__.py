"""Measuring a harness: its lineage, suites of tasks, and results that can be compared."""
