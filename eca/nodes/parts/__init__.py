"""What the nodes are built from. Nothing here decides where the graph goes."""
