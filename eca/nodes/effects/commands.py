"""Runs a command exactly once. Its intent is journalled first, and names a job that can be found again after a kill."""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from eca.core.events import Delta
from eca.core.files import Change, file_names
from eca.core.git import has_own_commits, head_commit
from eca.core.records import Evidence, Intent, Unwatched
from eca.core.state import State
from eca.core.text import join_names, uncoloured
from eca.nodes.context import RunContext
from eca.nodes.effects.background import record_background_changes
from eca.nodes.effects.outputs import apply_to_state, fit_output
from eca.processes.jobs import Exit
from eca.processes.sandbox import sandbox_prefix
from eca.tools.proposals import Command
from eca.workspace.snapshots import TOO_LARGE

E = TypeVar("E", bound=Evidence)


def run_command(
    command: Command,
    blank: E,
    state: State,
    run: RunContext,
    *,
    reads_only: bool = False,
    amend: Callable[[E], E] = lambda each: each,
) -> E:
    """Run a command, and return a copy of the record `blank` that is filled in with the result and passed to `amend`.

    On Ctrl-C the result is journalled before the run stops, so that later edits are not attributed to the command.
    """
    intent = _journal_intent(command, state, run, reads_only=reads_only)
    was_interrupted, ended = False, list[str]()

    def run_and_collect() -> E:
        nonlocal was_interrupted, ended
        try:
            exit = _run(intent, command, run)
        except KeyboardInterrupt:
            run.jobs.stop_all()
            if not run.jobs.has_started(intent.job) or run.jobs.is_running(intent.job):
                raise
            exit, was_interrupted = run.jobs.wait(intent.job, show=lambda text: None), True
        ended = [] if reads_only else run.jobs.ended_background()
        changed = run.ownership.changes_during_call(intent, exit.watched_until)
        text, full = fit_output(uncoloured(exit.output), run.view(state).limits.output_chars, run)
        ran_elsewhere = not reads_only and run.jobs.ran_elsewhere(intent.job, run.workspace)
        notes = [run.harness.note("command_moved")] if ran_elsewhere else []
        filled = {
            "text": "\n".join(filter(None, [text.rstrip("\n"), _footer(exit, command, changed.changes, run), *notes])),
            "full": full,
            "ok": exit.ending == "exited" and exit.code == 0,
            "command": intent.command,
            "exit_code": exit.code if exit.ending == "exited" else None,
            "ending": exit.ending,
            "commit": head_commit(run.workspace) if changed.snapshot and "git" in intent.command else None,
            "has_own_commits": bool(run.thread.repository and not reads_only and has_own_commits(run.workspace)),
            "warnings": notes if changed.snapshot or reads_only else [TOO_LARGE],
        }
        return amend(blank.model_copy(update=dict(changed) | filled))

    evidence = run.journal.once(type(blank), run_and_collect)
    run.jobs.release(intent.job)
    for job in ended:
        run.jobs.discard(job)
    if was_interrupted:
        raise KeyboardInterrupt
    return evidence


def _journal_intent(command: Command, state: State, run: RunContext, *, reads_only: bool) -> Intent:
    """Journal the intent to run a command, or return the one that was journalled before a kill.

    If eca died before the job started and files have changed since, a new intent replaces the old one.
    """
    is_new = False

    def new_intent() -> Intent:
        nonlocal is_new
        is_new = True
        snapshot = None if reads_only else run.snapshots.take()
        inputs = run.ownership.inputs_not_in_snapshot(command.script, snapshot) if snapshot else []
        return Intent(job=secrets.token_hex(8), command=command.script, snapshot=snapshot, inputs=inputs)

    def changed_since_intent() -> Unwatched | None:
        if is_new or not intent.snapshot or run.jobs.has_started(intent.job) or run.journal.is_behind():
            return None
        if (snapshot := run.snapshots.take()) == intent.snapshot:
            return None
        return run.ownership.background_changes(run.journal) or Unwatched(snapshot=snapshot)

    if not reads_only:
        record_background_changes(state, run)
    intent = run.journal.once(Intent, new_intent)
    while unwatched := run.journal.maybe(Unwatched, changed_since_intent):
        apply_to_state(unwatched, state, run)
        intent = run.journal.once(Intent, new_intent)
    return intent


def _run(intent: Intent, command: Command, run: RunContext) -> Exit:
    return run.jobs.run(
        intent.job,
        [*_sandbox_prefix(run), "bash", *command.shell_options, "-c", "--", intent.command],
        run.workspace,
        command.seconds,
        show=lambda text: run.emit(Delta(type="output", text=run.settings.redact(text))),
    )


def _sandbox_prefix(run: RunContext) -> list[str]:
    if not run.options.sandbox:
        return []
    flags = run.options.flags
    hidden = [Path(each) for each in (flags.get("env_file"), *flags.get("hide", ())) if each]
    return sandbox_prefix(run.workspace, run.store.home.path, run.jobs.scratch(), hidden)


def _footer(exit: Exit, command: Command, changes: list[Change], run: RunContext) -> str:
    ending = run.harness.note(f"command_{exit.ending}", code=exit.code, seconds=f"{command.seconds:g}")
    background = run.harness.note("command_background") if exit.background else ""
    changed = f"Changed: {join_names(names)}" if (names := file_names(changes)) else ""
    return f"[{' '.join(filter(None, [ending, background, changed]))}]"
