"""Pictures of the compiled graph. `diagram` says what to show, and each format's module has a `draw` that shows it."""
