"""The `eca open` command, which opens the interactive prompt."""

import signal
import sys
from typing import Any

import click

from eca.frontends.commands.completion import thread_ids
from eca.frontends.commands.options import thread_options


@click.command("open")
@click.argument("thread", metavar="[ID]", required=False, shell_complete=thread_ids)
@thread_options
def open(thread: str | None, **flags: Any) -> None:
    """Open the interactive prompt, on a new thread or on thread ID."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise click.UsageError('The interactive prompt needs a terminal. Without one, use: eca run "TASK"')
    from eca.frontends.terminal.interactive.screen import Screen

    # Show the prompt first, so that the user can type while the rest of eca is imported.
    with Screen(flags["mode"]) as screen:
        from eca.engine.args import RunArgs
        from eca.frontends.terminal.interactive.main_loop import run_prompt

        run_prompt(screen, RunArgs.of(flags), thread)
    if screen.was_terminated:
        sys.exit(128 + signal.SIGTERM)
