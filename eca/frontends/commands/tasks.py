"""Commands that start or continue a thread: run, resume, approve, reject and answer."""

from operator import methodcaller
from typing import TYPE_CHECKING, Any

import click

from eca.core.startup import quick_imports
from eca.frontends.commands.completion import thread_ids
from eca.frontends.commands.options import combine, flags, run_options, split_options, thread_argument
from eca.frontends.commands.shared import read_task_and_items

if TYPE_CHECKING:
    from eca.engine.session import Action

_at_option = combine(flags(["at"]))
_continue_options = combine(flags(["restore"]), run_options)


@click.command()
@click.argument("task", required=False)
@click.option(
    "--thread",
    metavar="ID",
    shell_complete=thread_ids,
    help="A name for the new thread, or a finished thread to follow up.",
)
@click.option("--once", is_flag=True, help="If the thread already has this task, resume it or repeat its result.")
@flags(["abandon"])
@split_options
@_continue_options
def run(task: str | None, thread: str | None, once: bool, **options: Any) -> None:
    """Run a task. Text piped to stdin is appended to TASK. If TASK is -, the whole task is read from stdin."""
    if task is None and thread is None:
        raise click.UsageError('Give a task, as in: eca run "Fix the failing test"')
    if once and thread is None:
        raise click.UsageError("--once needs --thread ID, so that a repeated command can find the same thread.")
    if options["abandon"] and (once or task is None or thread is None):
        raise click.UsageError("--abandon needs a new task and --thread ID, and does not go with --once.")
    if task is None:
        _drive(thread, options, methodcaller("resume"))
    else:
        text = read_task_and_items(task, options)
        _drive(thread, options, methodcaller("once" if once else "start", text))


@click.command()
@thread_argument
@flags(["step", "retry", "workflow", "inputs"])
@_continue_options
def resume(thread: str, **options: Any) -> None:
    """Continue a thread from its last checkpoint. With --workflow, the thread first adopts that corrected file."""
    _drive(thread, options, lambda session: session.resume())


@click.command()
@thread_argument
@click.option("--always", is_flag=True, help="Allow commands like this one in this project from now on.")
@click.option("--command", metavar="CMD", help="Run this in place of the waiting command, and tell the model.")
@_at_option
@_continue_options
def approve(thread: str, always: bool, command: str | None, **options: Any) -> None:
    """Approve a thread's pending call or phase, and continue."""
    _drive(thread, options, lambda session: session.approve(always=always, command=command))


@click.command()
@thread_argument
@click.option("--reason", default="", metavar="TEXT", help="The reason, which is passed to the model.")
@_at_option
@_continue_options
def reject(thread: str, reason: str, **options: Any) -> None:
    """Reject a thread's pending call or phase, and continue."""
    _drive(thread, options, lambda session: session.reject(reason))


@click.command()
@thread_argument
@click.argument("text")
@_at_option
@_continue_options
def answer(thread: str, text: str, **options: Any) -> None:
    """Answer the question that a thread waits for, and continue."""
    _drive(thread, options, lambda session: session.answer(text, by_position=True))


def _drive(thread: str | None, options: dict[str, Any], action: "Action") -> None:
    with quick_imports():
        from eca.frontends.commands.sessions import drive
    drive(thread, options, action)
