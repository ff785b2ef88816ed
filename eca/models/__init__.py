"""The model client, and the code that turns a thread into a model request."""
