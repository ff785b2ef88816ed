"""Errors that reach the user. Each message names the cause and the remedy."""

import shlex
import sys
from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError


class EcaError(Exception):
    """The work could not go on. Nothing is lost: a thread resumes once the cause is mended."""

    exit_code = 1


class UsageError(EcaError):
    """A wrong command, setting, thread or step."""

    exit_code = 2


class NotFound(UsageError):
    """There is no such thread, step or evidence."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, with a leading space, or nothing."""
    close = get_close_matches(word.lower(), list(known), n=1)
    return f" Did you mean `{close[0]}`?" if close else ""


def how_to_install(extra: str) -> str:
    """With eca's own Python, since the `pip` on the PATH is often another's."""
    return f"In a clone of eca, run: {shlex.quote(sys.executable)} -m pip install '.[{extra}]'"


def problems(error: ValidationError, known: Iterable[str] = ()) -> str:
    """What is wrong with each field, without its value, which may be a secret."""
    known = list(known)
    found = []
    for each in error.errors():
        where = ".".join(map(str, each["loc"]))
        if each["type"] == "extra_forbidden":
            found.append(f"`{where}` is not known.{suggest(where, known)}")
        elif each["type"] == "missing":
            found.append(f"`{where}` is missing.")
        else:
            what = each["msg"].removeprefix("Value error, ")
            what += "" if what.endswith((".", "?")) else "."
            found.append(f"`{where}`: {what}" if where else what)
    return " ".join(found)
