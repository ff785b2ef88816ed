"""Checks on the model's tool calls, and on its claim to have finished."""
