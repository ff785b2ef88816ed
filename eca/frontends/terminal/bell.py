"""Decides when to ring the terminal's bell, for a user who has turned to other work."""

import os

from eca.core.state import Status

BELL = "\a"
_LONG_SECONDS = 30


def should_ring(status: Status, seconds: float) -> bool:
    """Whether a run that took `seconds` waits for the user, or was long and ended by itself.

    ECA_BELL is the number of seconds from which a run counts as long, or `off`.
    """
    setting = os.environ.get("ECA_BELL", "").strip().lower()
    if setting == "off" or status in (Status.INTERRUPTED, Status.QUEUED):
        return False
    return status is Status.WAITING or seconds >= (int(setting) if setting.isdecimal() else _LONG_SECONDS)
