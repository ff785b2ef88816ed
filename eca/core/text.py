"""Shaping text for a model, a database or a person."""

import re
from collections.abc import Sequence

MAX_TEXT_CHARS = 1_000_000  # of a task, a message or an answer
_SURROGATE = re.compile("[\ud800-\udfff]")


def valid_unicode(text: str) -> str:
    """Replace lone surrogates, which file names, arguments and JSON can hold but UTF-8 cannot."""
    return _SURROGATE.sub("\ufffd", text)


def head_and_tail(text: str, limit: int) -> str:
    """At most about `limit` characters from both ends, cut between lines where that loses little."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 3], text[-(limit - limit // 3) :]
    if (cut := head.rfind("\n")) > len(head) // 2:
        head = head[:cut]
    if 0 <= (cut := tail.find("\n")) < len(tail) // 2:
        tail = tail[cut + 1 :]
    first, last = head.count("\n") + 1, text.count("\n") - tail.count("\n") + 1
    return (
        f"{head}\n[... {len(text) - len(head) - len(tail):,} characters cut, from line {first} to {last} ...]\n{tail}"
    )


def one_line(text: str, limit: int = 100) -> str:
    line = " ".join(text[: limit * 10].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(names: Sequence[str], limit: int = 10) -> str:
    """The first names, and how many more there are."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more
