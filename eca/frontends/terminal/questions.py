"""Asks the user for an approval or an answer during `eca run`."""

from collections.abc import Callable

from rich.console import Console

from eca.core.events import Stopped
from eca.core.state import Waiting
from eca.engine.session import Session
from eca.frontends.terminal import pieces
from eca.frontends.terminal.pieces import line


def ask(waiting: Waiting, console: Console) -> Callable[[Session], Stopped]:
    """Ask what the thread waits for, and return the reply as an action on the session. Enter alone never approves."""
    for each in pieces.question(waiting):
        console.print(each)
    if waiting.kind == "question":
        while not (
            text := _read("Number or answer: " if waiting.options and waiting.is_numbered else "Answer: ", console)
        ):
            pass
        return lambda session: session.answer(text, by_position=True)

    always = f", [a]lways allow {' and '.join(f'`{rule}`' for rule in waiting.rules)} here" if waiting.rules else ""
    while True:
        choice = _read(f"[y]es, [n]o{always}: ", console).lower()
        if choice in ("y", "yes"):
            return lambda session: session.approve()
        if choice in ("a", "always") and waiting.rules:
            return lambda session: session.approve(always=True)
        if choice in ("n", "no"):
            reason = _read("Tell the model why (optional): ", console)
            return lambda session: session.reject(reason)


def _read(prompt: str, console: Console) -> str:
    return console.input(line("  ", (prompt, "bold"))).strip()
