"""Functions that several commands share."""

import sys
from typing import TYPE_CHECKING, Any

import click

from eca.core.startup import quick_imports

if TYPE_CHECKING:
    from eca.engine.engine import Engine


def warn(text: str) -> None:
    from eca.frontends.terminal.escaping import printable

    print(f"Warning: {printable(text)}", file=sys.stderr)


def read_task(
    task: str,
) -> str:
    """Return the task's full text: all of stdin if `task` is `-`, or else `task` followed by any piped text."""
    from eca.core.text import decode
    from eca.frontends.commands import stdin

    if task == "-":
        return stdin.read_all()
    task = decode(task.encode(errors="surrogateescape"), "the task")
    piped = stdin.read_piped(warn).rstrip().lstrip("\n")
    return f"{task}\n\n<stdin>\n{piped}\n</stdin>" if piped else task


def read_task_and_items(task: str, options: dict[str, Any]) -> str:
    """Like `read_task`. With `--each -`, stdin is the list of items, which replaces the `-` in `options`."""
    from eca.frontends.commands import stdin

    if options["each"] == "-":
        if task == "-":
            raise click.UsageError("stdin cannot hold both the task and the list. Put one of them in a file.")
        options["each"] = stdin.read_all().splitlines()
    return read_task(task)


def open_engine() -> "Engine":
    with quick_imports():
        from eca.engine.engine import Engine
    return Engine(warn=warn)
