"""The two ways in which a call to a server can fail."""


class Unreachable(Exception):
    """The call was not sent, because the server could not be reached."""


class NoAnswer(Exception):
    """The call was sent but no answer came, so its outcome is unknown."""
