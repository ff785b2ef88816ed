"""Named instants at which a test can have this process killed.

`ECA_FAULT=journal.after:3` sends SIGKILL the third time that a point whose name starts with `journal.after` is reached.
"""

import os
import signal
from collections import Counter

_reached: Counter[str] = Counter()


def fault_point(name: str) -> None:
    wanted, colon, turn = os.environ.get("ECA_FAULT", "").rpartition(":")
    if colon and name.startswith(wanted):
        _reached[wanted] += 1
        if str(_reached[wanted]) == turn:
            os.write(2, f"killed at {name}\n".encode())
            os.kill(os.getpid(), signal.SIGKILL)
