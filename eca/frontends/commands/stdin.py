"""Reading text from standard input, without waiting on a pipe that nothing writes to."""

import os
import select
import stat
import sys
from collections.abc import Callable

from eca.core.errors import UsageError
from eca.core.text import MAX_TEXT_CHARS, decode

WAIT_SECONDS = 3


def read_piped(warn: Callable[[str], None]) -> str:
    """Read a pipe or a file on stdin to its end, if it begins in time. A terminal or other device is not read."""
    if sys.stdin is None or stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode):
        return ""
    if not select.select([sys.stdin], [], [], WAIT_SECONDS)[0]:
        warn(
            f"Nothing came on stdin in {WAIT_SECONDS} s, so the task goes on without it. "
            "Give `-` as the task to wait for stdin, or add `< /dev/null` to skip it."
        )
        return ""
    return read_all()


def read_all() -> str:
    """Read stdin to its end. Refuse it as soon as it is too long, since it may never end."""
    data, characters = bytearray(), 0
    # The parent may have made the pipe non-blocking, so wait before each read.
    while sys.stdin and select.select([sys.stdin], [], [])[0] and (chunk := os.read(sys.stdin.fileno(), 2**16)):
        data += chunk
        characters += len(chunk.decode(errors="replace"))
        if characters > MAX_TEXT_CHARS:
            raise UsageError(
                f"The text on stdin is over {MAX_TEXT_CHARS:,} characters. "
                "Shorten it, as with `tail`, or put it in a file and name the file in the task."
            )
    return decode(bytes(data), "stdin")
