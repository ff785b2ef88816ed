"""The subcommands of `eca`. Related commands share a file."""
