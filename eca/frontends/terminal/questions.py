"""Asks the user for an approval or an answer during `eca run`, and defines the keys of every approval."""

import os
import select
import sys
import termios
from collections.abc import Callable

from rich.console import Console

from eca.core.events import Stopped
from eca.core.state import Waiting
from eca.engine.session import Session
from eca.frontends.terminal import pieces
from eca.frontends.terminal.pieces import line

# "always" is last because not every approval offers it, and the others must keep their numbers.
CHOICES = ("yes", "no", "always")
_POLL_SECONDS = 0.2


def approval_choice(typed: str) -> str | None:
    """The choice that the text names by its word, its first letter or its number."""
    keys = {key: word for number, word in enumerate(CHOICES, 1) for key in (word, word[0], str(number))}
    return keys.get(typed.lower())


def ask(waiting: Waiting, console: Console, check: Callable[[], None]) -> Callable[[Session], Stopped]:
    """Ask what the thread waits for, and return the reply as an action on the session. Enter alone never approves.

    `check` is called several times a second, and may raise an exception to end the question.
    """
    for each in pieces.question(waiting):
        console.print(each)
    if waiting.kind == "question":
        prompt = "Number or answer: " if waiting.options and waiting.is_numbered else "Answer: "
        while not (text := _read(prompt, console, check)):
            pass
        return lambda session: session.answer(text, by_position=True)

    always = f", [a]lways allow {' and '.join(f'`{rule}`' for rule in waiting.rules)} here" if waiting.rules else ""
    while True:
        choice = approval_choice(_read(f"[y]es, [n]o{always}: ", console, check))
        if choice == "yes":
            return lambda session: session.approve()
        if choice == "always" and waiting.rules:
            return lambda session: session.approve(always=True)
        if choice == "no":
            reason = _read("Tell the model why (optional): ", console, check)
            return lambda session: session.reject(reason)


def discard_typed() -> None:
    """Discard what was typed and not yet read, so that text meant for one question cannot answer the next."""
    termios.tcflush(sys.stdin, termios.TCIFLUSH)


def _read(prompt: str, console: Console, check: Callable[[], None]) -> str:
    """Read one line. Raises EOFError at Ctrl-D."""
    console.print(line("  ", (prompt, "bold")), end="")
    typed = b""
    while not typed.endswith(b"\n"):
        if not select.select([sys.stdin], [], [], _POLL_SECONDS)[0]:
            check()
        elif byte := os.read(sys.stdin.fileno(), 1):
            typed += byte
        else:
            raise EOFError
    return typed.decode(errors="replace").strip()
