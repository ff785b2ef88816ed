"""Reads text from standard input, without hanging on a pipe that nothing writes to."""

import os
import select
import stat
import sys
from collections.abc import Callable

from eca.core.errors import UsageError
from eca.core.text import MAX_TEXT_CHARS, decode

WAIT_SECONDS = 3


def read_piped(warn: Callable[[str], None]) -> str:
    """Read all of a pipe or file on stdin, if data arrives within WAIT_SECONDS. Terminals and devices are not read."""
    if sys.stdin is None or stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode):
        return ""
    if not select.select([sys.stdin], [], [], WAIT_SECONDS)[0]:
        warn(
            f"Nothing arrived on stdin in {WAIT_SECONDS} s, so the task runs without it. "
            "Give `-` as the task to wait for stdin, or add `< /dev/null` to skip it."
        )
        return ""
    return read_all()


def read_all() -> str:
    """Read stdin to its end. Raises UsageError as soon as the text is too long, because the input may never end."""
    data, characters = bytearray(), 0
    # The parent process may have made the pipe non-blocking, so wait before each read.
    while sys.stdin and select.select([sys.stdin], [], [])[0] and (chunk := os.read(sys.stdin.fileno(), 2**16)):
        data += chunk
        characters += len(chunk.decode(errors="replace"))
        if characters > MAX_TEXT_CHARS:
            raise UsageError(
                f"The text on stdin is over {MAX_TEXT_CHARS:,} characters. "
                "Shorten it, for example with `tail`, or put it in a file and name the file in the task."
            )
    return decode(bytes(data), "stdin")
