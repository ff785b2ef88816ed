"""Effects on the world outside the graph, each journalled so that it happens once."""
