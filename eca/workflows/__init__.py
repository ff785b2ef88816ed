"""Workflows: the file format, the graph that a file compiles to, and the nodes that run its stages."""
