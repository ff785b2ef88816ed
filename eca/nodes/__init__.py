"""One file per node. A node changes the state it is given, and reports what it did."""
