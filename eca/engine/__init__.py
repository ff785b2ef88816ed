"""The engine: the one API that every front end calls."""
