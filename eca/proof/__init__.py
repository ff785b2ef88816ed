"""Showing that a change does something: a test fails without it and passes with it, and no other test breaks."""
