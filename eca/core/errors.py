"""Errors that reach the user. Each message names the cause and the remedy."""

import shlex
import sys
from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError


class EcaError(Exception):
    """An error that stops the work. Nothing is lost: the thread can be resumed once the cause is fixed."""

    exit_code = 1


class UsageError(EcaError):
    """The user gave an invalid command, setting, thread or step."""

    exit_code = 2


class NotFound(UsageError):
    """There is no such thread, step or evidence."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A "Did you mean" sentence for the closest known word, with a leading space, or "" if no word is close."""
    close = get_close_matches(word.lower(), list(known), n=1)
    return f" Did you mean `{close[0]}`?" if close else ""


def how_to_install(extra: str) -> str:
    """Instructions for installing an extra. They name eca's own Python, as the `pip` on PATH may belong to another."""
    return f"In a clone of eca, run: {shlex.quote(sys.executable)} -m pip install '.[{extra}]'"


def describe_errors(error: ValidationError, known: Iterable[str] = ()) -> str:
    """Describe what is wrong with each field. Values are left out, because they may be secrets."""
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
