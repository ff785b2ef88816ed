"""A Python fallback for `rg`, which prints its results in the same format.

Python cannot interrupt a runaway regex from another thread, so this runs as a script in a process of its own.
It imports nothing of eca, to start fast.
"""

import json
import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice


class BinaryFileError(Exception):
    pass


def is_binary(file: str) -> bool:
    with open(file, "rb") as stream:  # noqa: PTH123 - importing pathlib would double the start-up
        return b"\0" in stream.read(65536)


def matches(regex: re.Pattern[str], file: str, as_text: bool) -> Iterator[tuple[int, re.Match[str]]]:
    if is_binary(file):  # checked first, because such a file may be one enormous line
        raise BinaryFileError
    with open(file, encoding="utf-8-sig", errors="replace", newline="\n") as lines:  # noqa: PTH123
        for number, line in enumerate(lines, 1):
            if "\0" in line and not as_text:
                raise BinaryFileError
            if match := regex.search(line.removesuffix("\n").removesuffix("\r")):
                yield number, match


def main(pattern: str, files: list[str], as_text: bool, max_count: int | None, seconds: float) -> None:
    """Print each file's count of matching lines, or with `max_count` the first of those lines."""
    signal.setitimer(signal.ITIMER_REAL, seconds)  # ends this process even if eca was killed meanwhile
    regex, write = re.compile(pattern), sys.stdout.buffer.write
    for file in files:
        with suppress(OSError, BinaryFileError):
            if max_count is not None:
                for number, match in islice(matches(regex, file, as_text), max_count):
                    column = len(match.string[: match.start()].encode()) + 1
                    write(b"%s\0%d:%d:%s\n" % (os.fsencode(file), number, column, match.string.encode()))
            elif count := sum(1 for _ in matches(regex, file, as_text)):
                write(b"%s\0%d\n" % (os.fsencode(file), count))


if __name__ == "__main__":
    main(**json.load(sys.stdin))
