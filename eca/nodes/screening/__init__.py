"""Judging the model's calls, and its claim to have finished."""
