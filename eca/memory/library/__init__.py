"""`CodingMemory`, which lets another program use the memory without the rest of eca."""
