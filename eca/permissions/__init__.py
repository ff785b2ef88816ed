"""Whether a call may run, must ask for approval, or is refused."""
