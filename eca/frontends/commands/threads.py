"""Commands that read threads without changing them: threads, show, history, diff and export."""

import sys
from functools import partial
from pathlib import Path

import click

from eca.frontends.commands.options import json_option, thread_argument
from eca.frontends.commands.shared import open_engine, warn

# Written out, because `eca --help` must not load the module that defines them.
_STATUSES = [
    "verified",
    "answered",
    "unverified",
    "failed",
    "blocked",
    "limit",
    "waiting",
    "error",
    "interrupted",
    "running",
    "queued",
]


@click.command()
@click.option(
    "--status",
    "statuses",
    type=click.Choice(_STATUSES, case_sensitive=False),
    multiple=True,
    metavar="STATUS",
    help="List only the threads with this status, such as waiting. Can be repeated.",
)
@click.option("--here", is_flag=True, help="List only the threads of this project.")
@json_option
def threads(statuses: tuple[str, ...], here: bool, as_json: bool) -> None:
    """List the threads, with each fork or child under its parent."""
    with open_engine() as engine:
        from eca.frontends.terminal import reports

        found = engine.threads(statuses, Path.cwd() if here else None)
        reports.present(found, partial(reports.threads, is_filtered=bool(statuses or here)), as_json=as_json)


@click.command()
@thread_argument
@click.argument("ref", required=False)
@click.option("--at", metavar="STEP", help="Show the state and the exact model request at this step.")
@click.option(
    "--follow", "-f", is_flag=True, help="Print steps until the thread ends or waits, then exit as `run` would."
)
@json_option
def show(thread: str, ref: str | None, at: str | None, follow: bool, as_json: bool) -> None:
    """Show a thread's state, todos and usage, and what it waits for.

    Given a REF from the thread's history, such as e12, show that piece of evidence in full.
    """
    if sum(map(bool, (ref, at, follow))) > 1:
        raise click.UsageError("Give only one of a REF, --at and --follow.")
    with open_engine() as engine:
        from eca.frontends.terminal import reports

        if follow:
            from eca.frontends.commands.sessions import EXIT_CODES
            from eca.frontends.terminal.follow import follow_thread

            sys.exit(EXIT_CODES[follow_thread(engine, thread, as_json=as_json)])
        elif ref:
            reports.present(engine.evidence(thread, ref), reports.evidence, as_json=as_json)
        elif at:
            reports.present(engine.step_details(thread, at), reports.step_details, as_json=as_json)
        else:
            reports.present(engine.show(thread), reports.details, as_json=as_json)


@click.command()
@thread_argument
@click.option("--all", "every_branch", is_flag=True, help="Include the branches that were rewound.")
@json_option
def history(thread: str, every_branch: bool, as_json: bool) -> None:
    """Show a thread's steps.

    Each step lists what its node did, its evidence, and why the graph chose the next node.
    """
    with open_engine() as engine:
        from eca.frontends.terminal import reports

        reports.present(engine.history(thread, every_branch=every_branch), reports.history, as_json=as_json)


@click.command()
@thread_argument
@click.option("--from", "start", metavar="STEP", help="The step to compare from.  [default: the first]")
@click.option("--to", "end", metavar="STEP", help="The step to compare to.  [default: the latest]")
def diff(thread: str, start: str | None, end: str | None) -> None:
    """Print a thread's changes as a patch for `git apply`. Exits 1 if the patch is incomplete."""
    with open_engine() as engine:
        changes = engine.diff(thread, start, end)
    for warning in changes.warnings:
        warn(warning)
    if sys.stdout.isatty():
        from eca.frontends.terminal import reports

        reports.present_patch(changes.patch.decode(errors="replace"))
    else:
        sys.stdout.buffer.write(changes.patch)
    sys.exit(0 if changes.is_complete else 1)


@click.command()
@thread_argument
@click.option("--format", "form", type=click.Choice(["jsonl", "markdown", "atif"]), default="jsonl", show_default=True)
def export(thread: str, form: str) -> None:
    """Export the current branch of a thread's history to stdout."""
    from eca.frontends.terminal.escaping import printable

    with open_engine() as engine:
        for text in engine.export(thread, form):
            print(printable(text))
