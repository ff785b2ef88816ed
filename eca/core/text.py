"""Decoding, normalising and shortening text."""

import io
import re
import unicodedata
from collections.abc import Sequence

from eca.core.errors import UsageError

MAX_TEXT_CHARS = 1_000_000  # the limit for a task, a message or an answer
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def decode(data: bytes, source: object) -> str:
    """Read UTF-8 as text, without its BOM and with LF line endings. Refuse anything else, naming the source."""
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = f"line {line} has the byte 0x{error.object[error.start]:02X}"
    else:
        if text.count("\0") <= 1:  # UTF-16 with no BOM decodes without an error, but is full of NULs
            return text
        cause = "it has NUL bytes"
    raise UsageError(
        f"Cannot read {source} as UTF-8 text: {cause}. It may be UTF-16, Windows-1252 or binary. "
        "Save it as UTF-8, or convert it with `iconv -f ENCODING -t UTF-8`."
    )


def composed(text: str) -> str:
    """The text in Unicode's composed form (NFC). macOS often stores `é` as `e` followed by an accent (NFD)."""
    return unicodedata.normalize("NFC", text)


def spellings(text: str) -> list[str]:
    """The text as given, then its composed and decomposed forms where those differ."""
    return list(dict.fromkeys([text, composed(text), unicodedata.normalize("NFD", text)]))


def valid_unicode(text: str) -> str:
    """Replace lone surrogates, which file names, arguments and JSON can hold but UTF-8 cannot."""
    return _SURROGATE.sub("\ufffd", text)


def head_and_tail(text: str, limit: int) -> str:
    """Shorten text to about `limit` characters by cutting out its middle, at line breaks if that loses little."""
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
    """Collapse the text's whitespace into single spaces, and truncate it to `limit` characters."""
    line = " ".join(text[: limit * 10].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def count(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun in the singular or plural, such as "1 file" or "2 files"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def join_names(names: Sequence[str], limit: int = 10) -> str:
    """Join the first `limit` names with commas, and say how many more there are."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def uncoloured(output: str) -> str:
    """Remove the colour codes that some programs print in spite of NO_COLOR."""
    return _COLOUR.sub("", output)


def fenced(text: str, language: str = "") -> str:
    """A Markdown code block that no run of backticks in the text can end."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def duration(seconds: float) -> str:
    """A length of time, such as "0.4s", "12s", "3m 5s" or "2h 10m"."""
    if seconds < 9.95:
        return f"{seconds:.1f}s".replace(".0", "")
    minutes, rest = divmod(round(seconds), 60)
    parts = {"h": minutes // 60, "m": minutes % 60, "s": rest if minutes < 60 else 0}
    return " ".join(f"{number}{unit}" for unit, number in parts.items() if number)
