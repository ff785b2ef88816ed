"""The `eca open` command, which opens the interactive prompt. It is also what `eca` does when given no command."""

import signal
import sys
from collections.abc import Iterable
from typing import Any

import click

from eca.frontends.commands.completion import thread_ids
from eca.frontends.commands.options import thread_options

COMMANDS_KEY = "eca.commands"  # when `open` was not typed, the context's `meta` has the commands' names under this key


@click.command("open")
@click.argument("thread", metavar="[ID]", required=False, shell_complete=thread_ids)
@click.argument("words", metavar="[TASK]", nargs=-1)
@click.option("--continue", "-c", "latest", is_flag=True, help="Open this folder's latest thread. Give no ID.")
@thread_options
def open(thread: str | None, words: tuple[str, ...], latest: bool, **flags: Any) -> None:
    """Open the interactive prompt, on a new thread or on thread ID, and send it TASK.

    `eca "TASK"` starts the task in a new thread, and `eca -c "TASK"` in this folder's latest thread.
    """
    commands = click.get_current_context().meta.get(COMMANDS_KEY)
    if thread is not None and (commands or latest):
        refuse_mistyped_command(thread, commands or ())
        words, thread = (thread, *words), None
    if len(words) > 1:
        raise click.UsageError(
            'Put the task in quotes, as in: eca "Fix the failing test". `eca -h` lists the commands.'
        )
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise click.UsageError('The interactive prompt needs a terminal. Without one, use: eca run "TASK"')
    from eca.frontends.terminal.interactive.screen import Screen

    # Show the prompt first, so that the user can type while the rest of eca is imported.
    with Screen(flags["mode"]) as screen:
        from eca.engine.args import RunArgs
        from eca.frontends.terminal.interactive.main_loop import run_prompt

        run_prompt(screen, RunArgs.of(flags), thread, "".join(words).strip(), opens_latest=latest)
    if screen.was_terminated:
        sys.exit(128 + signal.SIGTERM)


def refuse_mistyped_command(word: str, commands: Iterable[str]) -> None:
    """Raise a usage error if a task is one word that is close to a command's name, so that no model is sent a typo."""
    if len(word.split()) != 1 or word.startswith(("/", "!")) or not commands:
        return
    from difflib import get_close_matches

    meanings = {"help": "--help", "version": "--version", **{name: name for name in commands}}
    if close := get_close_matches(word.strip().lower(), meanings, n=1):
        problem = "Options go after the command" if meanings[close[0]] == word else f"There is no command {word!r}"
        raise click.UsageError(
            f"{problem}. Did you mean `eca {meanings[close[0]]}`? If that word is your task, type it at the prompt."
        )
