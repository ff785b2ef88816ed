"""Running commands so that each runs once, whatever happens to eca."""
