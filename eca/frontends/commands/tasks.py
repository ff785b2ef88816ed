"""Commands that run the graph."""

from typing import TYPE_CHECKING, Any

import click

from eca.engine.loading import quick_imports
from eca.frontends.commands.completion import thread_ids
from eca.frontends.commands.shared import read_task, run_options, thread_argument, together

if TYPE_CHECKING:
    from eca.engine.session import Action

_at_option = click.option("--at", metavar="STEP", help="Do nothing unless the thread still waits at this step.")
_restore_option = click.option(
    "--restore", is_flag=True, help="Lay the thread's changes over the folder that -C names."
)
_continue_options = together(_restore_option, run_options)


@click.command()
@click.argument("task", required=False)
@click.option(
    "--thread",
    metavar="ID",
    shell_complete=thread_ids,
    help="A name for the new thread, or a finished thread to follow up.",
)
@_continue_options
def run(task: str | None, thread: str | None, **flags: Any) -> None:
    """Carry out a task. Text that is piped in is added to TASK, and TASK may be - to read all of it from stdin."""
    if task is None and thread is None:
        raise click.UsageError('Give a task, as in: eca run "Fix the failing test"')
    text = task and read_task(task)
    _drive(thread, flags, lambda session: session.resume() if text is None else session.start(text))


@click.command()
@thread_argument
@_continue_options
def resume(thread: str, **flags: Any) -> None:
    """Go on from a thread's last checkpoint."""
    _drive(thread, flags, lambda session: session.resume())


@click.command()
@thread_argument
@click.option("--always", is_flag=True, help="Allow commands like this one in this project from now on.")
@_at_option
@_continue_options
def approve(thread: str, always: bool, **flags: Any) -> None:
    """Approve the call or phase that a thread waits for, and go on."""
    _drive(thread, flags, lambda session: session.approve(always=always))


@click.command()
@thread_argument
@click.option("--reason", default="", metavar="TEXT", help="Why; the model is told.")
@_at_option
@_continue_options
def reject(thread: str, reason: str, **flags: Any) -> None:
    """Reject the call or phase that a thread waits for, and go on."""
    _drive(thread, flags, lambda session: session.reject(reason))


@click.command()
@thread_argument
@click.argument("text")
@_at_option
@_continue_options
def answer(thread: str, text: str, **flags: Any) -> None:
    """Answer the question that a thread waits for, and go on."""
    _drive(thread, flags, lambda session: session.answer(text, by_position=True))


def _drive(thread: str | None, flags: dict[str, Any], action: "Action") -> None:
    with quick_imports():
        from eca.frontends.commands.sessions import drive
    drive(thread, flags, action)
