"""The chat client, and the view of a thread that it sends."""
