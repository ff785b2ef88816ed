"""Drawings of the compiled graph. `diagram` decides what to show, and each format's module has a `draw` function."""
