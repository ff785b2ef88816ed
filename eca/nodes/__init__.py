"""The graph's nodes, one per file. A node changes the state that it is given, and returns a report of what it did."""
