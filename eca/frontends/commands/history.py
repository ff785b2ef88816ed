"""Commands that go back to an earlier step: replay, fork and rewind."""

import sys
from pathlib import Path
from typing import Any

import click

from eca.frontends.commands.completion import thread_ids
from eca.frontends.commands.options import combine, harness_option, json_option, run_options, thread_argument
from eca.frontends.commands.shared import open_engine, warn

_fork_options = combine(
    click.option("--thread", "name", metavar="NEW", help="A name for the new thread."),
    click.option(
        "--into",
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="A new or empty folder for the fork's files.  [default: beside the workspace]",
    ),
)


@click.command()
@thread_argument
@click.option("--from", "start", metavar="STEP", help="Start from this step.  [default: the first]")
@click.option("--live", is_flag=True, help="Fork at --from and continue with the real model. The flags of `run` apply.")
@_fork_options
@run_options
def replay(thread: str, start: str | None, live: bool, name: str | None, into: Path | None, **flags: Any) -> None:
    """Run the graph again from a thread's log.

    A replay uses the recorded replies, results and answers, so it needs no network and changes nothing. It exits 0 if
    the graph takes the same path, and otherwise names the first step that differs. With --harness, it shows where that
    harness would have taken another path. It also shows the first request that would now differ.
    """
    if live:
        from eca.frontends.commands.sessions import drive

        drive(_fork(thread, start or "0", name, into, None, quiet=True), flags, lambda session: session.resume())

    from eca.frontends.terminal.replay import ReplayPrinter

    harness, printer = flags.pop("harness"), ReplayPrinter(as_json=flags.pop("as_json"))
    if name or into or any(flags.values()):
        raise click.UsageError("Without --live, only --from, --harness and --json apply.")
    with open_engine() as engine:
        replayed = engine.replay(thread, start, harness, printer.show)
        printer.show_result(engine.result(thread), replayed)
    sys.exit(1 if replayed.path else 0)


@click.command()
@thread_argument
@click.option("--at", required=True, metavar="STEP", help="A step number or checkpoint id from `eca history`.")
@_fork_options
@harness_option
@click.option("--result", metavar="TEXT", help="Put this text in place of that step's tool result.")
def fork(thread: str, at: str, name: str | None, into: Path | None, harness: str | None, result: str | None) -> None:
    """Create a new thread from a step of this one.

    The fork gets its own folder, with the files as they were at that step. This command does not run the fork.
    """
    _fork(thread, at, name, into, harness, result, quiet=False)


@click.command()
@thread_argument
@click.option("--to", required=True, metavar="STEP", help="A step number or checkpoint id from `eca history --all`.")
@click.option(
    "--force",
    is_flag=True,
    help="Overwrite files that you have edited since that step. Undoing the rewind restores your edits.",
)
@click.option("--dry-run", is_flag=True, help="Only say what would be restored, removed and left.")
def rewind(thread: str, to: str, force: bool, dry_run: bool) -> None:
    """Take a thread, and the files that it changed, back to a step.

    This command does not run the thread. A rewind can be undone.
    """
    from eca.frontends.terminal import comparison, reports

    with open_engine() as engine:
        if dry_run:
            reports.show(comparison.rewind_preview(engine.preview_rewind(thread, to)))
            return
        rewound = engine.rewind(thread, to, force=force)
        for warning in rewound.warnings:
            warn(warning)
        undo = f"eca rewind {thread} --to {rewound.undo_step}"
        reports.show_fork_or_rewind(
            f"Rewound {thread} to step {rewound.step}. {rewound.summary}", engine.show(thread), undo
        )


@click.command()
@thread_argument
@click.option("--replace", is_flag=True, help="First take out the parent's own changes since the two parted.")
def apply(thread: str, replace: bool) -> None:
    """Merge the changes of a fork or a child thread into its parent's workspace.

    No check is run. If a file conflicts, nothing is changed. Rewinding the parent undoes it.
    """
    from eca.frontends.terminal import reports
    from eca.frontends.terminal.pieces import line

    with open_engine() as engine:
        merged = engine.apply(thread, replace=replace)
    for warning in merged.warnings:
        warn(warning)
    undo = line("Undo with: ", (f"eca rewind {merged.parent} --to {merged.undo_step}", "bold"))
    reports.show([line(merged.summary), *([undo] if merged.changed_files else [])])


@click.command()
@click.argument("first", metavar="A", shell_complete=thread_ids)
@click.argument("second", metavar="B", shell_complete=thread_ids)
@json_option
def compare(first: str, second: str, as_json: bool) -> None:
    """Show where two threads part, and then their steps, outcomes, cost and changes."""
    from eca.frontends.terminal import comparison, reports

    with open_engine() as engine:
        reports.present(engine.compare(first, second), comparison.comparison, as_json=as_json)


def _fork(
    thread: str,
    at: str,
    name: str | None,
    into: Path | None,
    harness: str | None,
    result: str | None = None,
    *,
    quiet: bool,
) -> str:
    from eca.frontends.terminal import reports

    with open_engine() as engine:
        forked = engine.fork(thread, at, name, into, harness, result)
        for warning in forked.warnings:
            warn(warning)
        if not quiet:
            reports.show_fork_or_rewind(
                f"Forked {thread} as {forked.thread}, {forked.place}", engine.show(forked.thread)
            )
    return forked.thread
