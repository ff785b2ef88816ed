"""The subcommands, one file per family."""
