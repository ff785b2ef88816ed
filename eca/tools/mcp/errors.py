"""The two ways in which a call to a server can fail."""


class Unreachable(Exception):
    """The call was not sent."""


class NoAnswer(Exception):
    """The call was sent, and no answer came."""
