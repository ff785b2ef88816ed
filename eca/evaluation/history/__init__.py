"""Tasks that are made from the commits of a repository."""
