"""Code that the nodes for child threads share. The engine runs the children."""
