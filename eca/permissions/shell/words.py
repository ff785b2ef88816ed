"""Expanding a word as bash does: quote removal, then braces, variables, `~` and globs.

After quote removal, each character that is still special is replaced by a Unicode noncharacter (one of `MARKS`), so
that a word can remain a plain string.
"""

import os
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

MARKS = "".join(map(chr, range(0xFDD0, 0xFDD9)))
UNKNOWN, VARIABLE, STAR, QUESTION_MARK, BRACKET, OPEN, COMMA, CLOSE, TILDE = list(MARKS)
PIPE = "/dev/fd/63"  # what `<(...)` becomes
MAX_ENTRIES = 2_000  # the limit on the folder entries that one glob may examine

_TO_MARKS = str.maketrans("*?[{,}~", MARKS[2:])
_FROM_MARKS = str.maketrans(MARKS[1:], "$*?[{,}~")
_BARE = re.compile(r"""(?:[^\s\\'"`$;&|<>()]|\\.)*+""")
_QUOTED = re.compile(r"""(?:[^"\\`$]|\\.|\$(?![\w{(\[@*#?!$-]|\\\n))*+""", re.DOTALL)
_BRACES = re.compile(f"([^{OPEN}{CLOSE}]*){OPEN}([^{OPEN}{CLOSE}]*){CLOSE}([^{OPEN}{CLOSE}]*)")
_GLOB = re.compile(f"[{STAR}{QUESTION_MARK}]|{BRACKET}[^{BRACKET}]*]")
# Ranges and `?` depend on the locale, `.*` matches `..` before bash 5.2, and the rest depend on the environment.
_INEXACT = re.compile(rf"[{VARIABLE}{QUESTION_MARK}]|{BRACKET}[^{BRACKET}]*]|(^|[=:]){TILDE}|(^|/)\.{STAR}")


def bare(source: str) -> str | None:
    """Convert text that is outside quotes, or return None if bash would read it as more than part of one word."""
    if not _BARE.fullmatch(source.replace("\\\n", "")):
        return None
    return re.sub(r"\\\n|\\(.)|([^\\]+)", lambda each: each[1] or (each[2] or "").translate(_TO_MARKS), source)


def double_quoted(source: str) -> str | None:
    """Convert text that is inside double quotes, or return None if bash would expand something in it."""
    return re.sub(r'\\\n|\\([$`"\\])', r"\1", source) if _QUOTED.fullmatch(source) else None


def variable(name: str) -> str:
    """The marked form of a reference to a variable."""
    return VARIABLE + name + VARIABLE


def plain(text: str) -> str:
    """Turn the marks in a word back into ordinary characters."""
    return text.translate(_FROM_MARKS)


def is_glob(text: str) -> bool:
    return _GLOB.search(text) is not None


def expand(text: str, folder: Path | None, variables: Mapping[str, str]) -> tuple[list[str], bool]:
    """The arguments that a word expands to, and whether they are certain. Even a guess is useful to the guard."""
    if text.isascii():
        return [text], True
    choices, exact = _braces(text)
    arguments: list[str] = []
    for choice in choices:
        pattern = substitute(choice, folder, variables)
        matches = _glob(pattern, folder) if is_glob(pattern) else []
        exact = exact and matches is not None and not _INEXACT.search(choice)
        arguments += matches or [plain(pattern)]
    return arguments, exact


def substitute(text: str, folder: Path | None, variables: Mapping[str, str]) -> str:
    """Expand a leading `~` and the variables in a word. An unknown variable becomes `UNKNOWN`."""
    values = {"HOME": os.environ.get("HOME", "/"), "PWD": str(folder or UNKNOWN), **variables}
    text = re.sub(f"^{TILDE}([^/]*)", lambda user: f"/home/{user[1]}" if user[1] else values["HOME"], text)
    return re.sub(rf"{VARIABLE}(\w+){VARIABLE}", lambda name: values.get(name[1], UNKNOWN), text)


def _braces(text: str) -> tuple[list[str], bool]:
    """Expand braces, and say whether the result is certain. Only one flat group, such as `a.{c,h}`, is expanded."""
    if OPEN not in text or (COMMA not in text and ".." not in text):
        return [text], True
    if not (group := _BRACES.fullmatch(text)) or not 0 < group[2].count(COMMA) < 32:
        return [text], False
    choices = [group[1] + each + group[3] for each in group[2].split(COMMA)]
    return [each for each in choices if each], all(choices)


def _glob(pattern: str, folder: Path | None) -> list[str] | None:
    """The matching paths, or None if there are too many to look at."""
    if folder is None:
        return None
    found, budget = [""], MAX_ENTRIES
    for segment in pattern.split("/"):
        if not is_glob(segment):
            found = [path + plain(segment) + "/" for path in found]
            continue
        fnmatch_pattern = plain(re.sub(r"[*?[]", r"[\g<0>]", segment))
        parents, found = found, []
        for parent in parents:
            names = _names(folder / parent, budget)
            if (budget := budget - len(names)) <= 0:
                return None
            visible = (name for name in names if segment.startswith(".") or not name.startswith("."))
            found += [f"{parent}{name}/" for name in visible if fnmatchcase(name, fnmatch_pattern)]
    slash = "/" if pattern.endswith("/") else ""
    return sorted(path[:-1] for path in found if os.path.lexists(f"{folder / path}{slash}"))


def _names(folder: Path, limit: int) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            return [entry.name for entry in islice(entries, limit)]
    except OSError:
        return []
