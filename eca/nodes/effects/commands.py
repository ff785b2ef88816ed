"""Runs a command exactly once. Its intent is journalled first, and names a job that can be found again after a kill."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from eca.core.branch import Branch
from eca.core.events import Delta
from eca.core.files import Change, file_names
from eca.core.git import has_own_commits, head_commit
from eca.core.hooks import HookRun
from eca.core.records import Evidence, FileChanges, Intent, TestEvidence, Unwatched, WiderTests
from eca.core.stages import StageCommand
from eca.core.state import State
from eca.core.text import join_names, uncoloured
from eca.nodes.context import RunContext
from eca.nodes.effects.background import record_background_changes
from eca.nodes.effects.outputs import apply_to_state, fit_output, store_stage_output
from eca.nodes.effects.reports import TestReports
from eca.processes.jobs import Exit
from eca.processes.sandbox import sandbox_prefix
from eca.proof.runners.output import without_chatter
from eca.tools.proposals import Command
from eca.workspace.copies.mounts import WRITABLE_ROOT, bind, has_namespaces
from eca.workspace.copies.paths import environment_for
from eca.workspace.ignored import ROUTINE_FILES
from eca.workspace.snapshots import TOO_LARGE

_MAX_HOOK_CHARS = 100_000
E = TypeVar("E", bound=Evidence)
T = TypeVar("T", bound=TestEvidence)


def run_command(command: Command, blank: E, state: State, run: RunContext, *, reads_only: bool = False) -> E:
    """Run a command, and return a copy of the record `blank` that is filled in with the result.

    On Ctrl-C the result is journalled before the run stops, so that later edits are not attributed to the command.
    """
    intent = _journal_intent(command, state, run, reads_only=reads_only)
    was_interrupted, ended = False, list[str]()
    is_wider = isinstance(blank, WiderTests)
    wants_results = is_wider or (isinstance(blank, TestEvidence) and state.task.proof != "off")
    reports = TestReports(intent.job, run) if wants_results else None

    def run_and_collect() -> E:
        nonlocal was_interrupted, ended
        try:
            prefix = reports.command_prefix(_environment(run), run_all=is_wider) if reports else []
            argv = argv_for(replace(command, script=intent.command), run, prefix, reads_only=reads_only)
            exit = _run(intent.job, argv, command, run, is_shown=not isinstance(blank, HookRun))
        except KeyboardInterrupt:
            run.jobs.stop_all()
            if not run.jobs.has_started(intent.job) or run.jobs.is_running(intent.job):
                raise
            exit, was_interrupted = run.jobs.wait(intent.job, show=lambda text: None), True
        ended = [] if reads_only else run.jobs.ended_background()
        changed = run.ownership.changes_during_call(intent, exit.watched_until)
        printed = uncoloured(exit.output)
        text, full = fit_output(
            without_chatter(printed) if reports else printed, run.view(state).limits.output_chars, run
        )
        ran_elsewhere = not reads_only and run.jobs.ran_elsewhere(intent.job, run.workspace)
        notes = [run.harness.note("command_moved")] if ran_elsewhere else []
        filled: dict[str, object] = {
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
        if isinstance(blank, TestEvidence):
            filled["tests"] = reports and reports.store(printed, run.seen_workspace)
            filled["seconds"] = round(time.time() - intent.at, 1)
            filled["outdated_by"] = _outdating(changed, run.journal)
        if isinstance(blank, HookRun):
            for name, stream in (("stdout", exit.stdout or ""), ("stderr", exit.stderr)):
                filled[name] = fit_output(stream, _MAX_HOOK_CHARS, run)[0]
        if isinstance(blank, StageCommand):
            filled["output"] = store_stage_output(exit, run.settings, run.store.blobs)
        return blank.model_copy(update=dict(changed) | filled)

    evidence = run.journal.once(type(blank), run_and_collect)
    run.jobs.release(intent.job)
    for job in ended:
        run.jobs.discard(job)
    if was_interrupted:
        raise KeyboardInterrupt
    return evidence


def run_to_completion(command: Command, blank: T, state: State, run: RunContext) -> T:
    """Run the check or the wider tests, and take what they changed into the state."""
    while True:
        ran = run_command(command, blank, state, run)
        apply_to_state(ran, state, run)
        # A run that Ctrl-C stopped shows nothing, so run it again unless the user has given new directions.
        # Also run again if the result is of an older command, which was started before a kill.
        if ran.command == command.script and (ran.ending != "stopped" or state.task.calls_cancelled):
            return ran


def _outdating(changed: FileChanges, branch: Branch) -> list[str]:
    """The files that changed during a run of tests, apart from its own output.

    A file counts as its own output if an earlier run of tests also changed it and no file tool ever has.
    """
    outputs = {each.path for earlier in branch.latest(TestEvidence) for each in earlier.changes}
    outputs -= {each.path for result in branch.latest(Evidence) if not result.command for each in result.changes}
    return [name for name in file_names(changed.changes) if name not in outputs and not ROUTINE_FILES.match_file(name)]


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
        return Intent(job=run.jobs.reserve(), command=command.script, snapshot=snapshot, inputs=inputs)

    def changed_since_intent() -> Unwatched | None:
        if is_new or run.journal.is_behind():
            return None
        if not (reads_only or run.jobs.is_known(intent.job)):
            run.jobs.mark_lost(intent.job)
        if not intent.snapshot or run.jobs.has_started(intent.job):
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


def argv_for(command: Command, run: RunContext, prefix: Sequence[str] = (), *, reads_only: bool = False) -> list[str]:
    """The words that run a command in the thread's copy and sandbox, if it has those."""
    script = run.with_own_paths(command.script) if run.seen_workspace == run.workspace else command.script
    confinement = [*_copy_prefix(run, reads_only=reads_only), *sandbox_for(run)]
    return [*confinement, *prefix, "bash", *command.shell_options, "-c", "--", script]


def _run(job: str, argv: list[str], command: Command, run: RunContext, *, is_shown: bool) -> Exit:
    def show(text: str) -> None:
        if is_shown:
            run.emit(Delta(type="output", text=run.settings.redact(text)))

    more = {"variables": command.variables, "keeps_stdout": command.keeps_stdout, "stdin": command.stdin}
    return run.jobs.run(job, argv, run.workspace, command.seconds, show, **more)


def _forked_from(run: RunContext) -> Path | None:
    """The folder of which a fork's workspace is a copy."""
    fork, original = run.workspace, run.project
    is_apart = original.is_dir() and not (fork.is_relative_to(original) or original.is_relative_to(fork))
    return original if run.thread.relation == "fork" and is_apart else None


def _environment(run: RunContext) -> dict[str, str]:
    original, variables = _forked_from(run), run.jobs.environment
    return {**variables, **(environment_for(run.workspace, original, variables) if original else {})}


def _copy_prefix(run: RunContext, *, reads_only: bool) -> list[str]:
    """The words that keep a child or a fork from loading its parent's files, as an editable install would make it."""
    if run.copy:
        return run.copy.command_prefix(run.jobs.environment, contained=False)
    if reads_only or not (original := _forked_from(run)):
        return []
    moved = environment_for(run.workspace, original, run.jobs.environment)
    can_mount = has_namespaces() and not run.store.home.path.is_relative_to(original)
    mount = ["bwrap", *WRITABLE_ROOT, *bind(run.workspace, original), "--chdir", str(run.workspace), "--"]
    return ["env", *(f"{name}={value}" for name, value in moved.items()), *(mount if can_mount else [])]


def sandbox_for(run: RunContext) -> list[str]:
    if not run.options.sandbox:
        return []
    return sandbox_prefix(run.seen_workspace, run.store.home.path, run.jobs.scratch(), run.options.hidden)


def _footer(exit: Exit, command: Command, changes: list[Change], run: RunContext) -> str:
    ending = run.harness.note(f"command_{exit.ending}", code=exit.code, seconds=f"{command.seconds:g}")
    background = run.harness.note("command_background") if exit.background else ""
    changed = f"Changed: {join_names(names)}" if (names := file_names(changes)) else ""
    return f"[{' '.join(filter(None, [ending, background, changed]))}]"
