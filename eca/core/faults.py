"""Fault injection: named points at which a test can have this process killed.

`ECA_FAULT=journal.after:3` sends SIGKILL the third time that a point whose name starts with `journal.after` is reached.
"""

import os
import signal
from collections import Counter

_reached: Counter[str] = Counter()


def fault_point(name: str) -> None:
    prefix, colon, occurrence = os.environ.get("ECA_FAULT", "").rpartition(":")
    if colon and name.startswith(prefix):
        _reached[prefix] += 1
        if str(_reached[prefix]) == occurrence:
            os.write(2, f"killed at {name}\n".encode())
            os.kill(os.getpid(), signal.SIGKILL)
