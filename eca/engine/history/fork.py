"""Forking: a new thread that shares another's history up to a step, with its own copy of the files at that step."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.config.harness import Harness
from eca.core.errors import EcaError, UsageError
from eca.core.git import git
from eca.core.records import Briefing, Evidence, FileChanges, Jump, Result
from eca.core.state import State
from eca.core.text import join_names
from eca.engine.setup import check_workspace
from eca.engine.steps import add_step
from eca.workspace.checkout import can_check_out, checking_out


@dataclass(frozen=True)
class Forked:
    thread: str
    workspace: str  # empty if a worker will create it
    warnings: list[str]

    @property
    def place(self) -> str:
        return f"in {self.workspace}" if self.workspace else "on a worker"


def fork(
    store: Store,
    parent: Thread,
    at: Step,
    name: str,
    into: Path | None,
    harness: Harness | None,
    result: str | None = None,
) -> Forked:
    """Create the thread `name` from the step `at`. `result` takes the place of the tool result at that step."""
    if store.threads.find(name):
        raise UsageError(f"Thread {name} already exists. Choose another name with --thread.")
    state, edited = at.state, None if result is None else _edited_result(at, result, store)
    thread = replace(
        parent, id=name, created=time.time(), error=None, restoring=None, parent=parent.id, forked_at=at.number
    )
    thread.relation = "fork"
    if parent.repository and not into:  # a worker will create the fork's folder
        _add_thread(store, thread, parent, at, state, harness, edited)
        return Forked(name, "", [])

    role = store.options(state).role
    original = Path(role.copied_from if role and role.copied_from else parent.workspace)
    folder = check_workspace(into or _default_folder(original, name), store.home)
    state.snapshot, commit = _files_at(at, store)
    is_taken = any(each.workspace == str(folder) for each in store.threads.all()) and any(folder.glob("*"))
    if is_taken or not can_check_out(store, state.snapshot, folder):
        raise UsageError(f"{folder} is not an empty folder. Name another with --into.")
    thread.workspace, thread.repository, thread.ref = str(folder), None, None
    try:
        with checking_out(store, state.snapshot, folder, original, commit) as left_out:
            _add_thread(store, thread, parent, at, state, harness, edited)
    except OSError as error:
        raise EcaError(f"Cannot make {folder}: {error.strerror}. Name another folder with --into.") from error
    warnings = [f"{path} was not copied: {reason}." for path, reason in left_out.skipped.items()]
    if left_out.ignored:
        warnings.append(
            f"Ignored files were not copied: {join_names(left_out.ignored)} ({left_out.why_ignored_are_missing})."
        )
    return Forked(name, thread.workspace, warnings)


def _add_thread(
    store: Store, thread: Thread, parent: Thread, at: Step, state: State, harness: Harness | None, edited: Result | None
) -> None:
    with store.database.transaction(sync=True):
        store.threads.get(parent.id)  # raises if the parent has been removed meanwhile
        store.threads.add(thread)
        summary, shared = f"Forked from {parent.id} at step {at.number}", at
        if edited:
            summary += ", with an edited result"
            shared = _replace_result(edited, at, state, store)
        store.log.append(state.head, jump := Jump())
        options = store.options(state)
        former = {*state.former_workspaces, options.workspace, parent.workspace}
        state.former_workspaces = sorted(former - {parent.repository or "", thread.workspace})
        state.options = store.blobs.put_value(options.model_copy(update={"workspace": thread.workspace, "role": None}))
        state.head = jump.id
        state.harness = store.blobs.put_value(harness) if harness else state.harness
        with_harness = f", with the harness {harness.id}" if harness else ""
        cited = [each.ref for each in (edited, jump) if each]
        add_step(store, thread.id, shared, state, summary + with_harness, cited, number=at.number + 1)


def _edited_result(at: Step, text: str, store: Store) -> Result:
    """The step's tool result with another text. Of the rest, it keeps only what the call really changed."""
    branch = store.branch(at.state)
    real = next((each for each in branch.latest(Result) if each.ref in at.evidence), None)
    if not (real and real.source in ("tool", "person", "edited") and at.next):
        raise UsageError(f"Step {at.number} has no tool result to replace. Choose a `run_tool` or `record` step.")
    kept = {name: getattr(real, name) for name in (*FileChanges.model_fields, "call", "seen", "commit")}
    return Result(**kept, text=text, source="edited")


def _replace_result(edited: Result, at: Step, state: State, store: Store) -> Step:
    """Branch the log from before the real result, so that nothing in the fork can reach it.

    Returns the last step that the fork still shares.
    """
    branch = store.branch(state)
    shared = next(step for step in reversed(store.steps.branch(at)) if step.state.head < edited.id)
    later = [each.model_copy() for each in branch.since(edited.id + 1) if not isinstance(each, Jump)]
    state.head = branch.before(edited.id)[-1].id
    for record in (Jump(), edited, *later):
        store.log.append(state.head, record)
        state.head = record.id
    return shared


def _default_folder(workspace: Path, name: str) -> Path:
    """Choose a folder next to the workspace's repository, so that the fork does not appear inside the repository."""
    top = git(workspace, "rev-parse", "--show-toplevel")
    return Path(top.removesuffix("\n") if top else workspace).parent / f"{workspace.name}-{name}"


def _files_at(step: Step, store: Store) -> tuple[str, str | None]:
    """Return the snapshot and the git commit of the workspace at a step."""
    state = step.state
    records = [each for each in store.branch(state).records if isinstance(each, Briefing | Evidence)]
    snapshot = state.snapshot
    # A task's first snapshot is taken by the node that follows its input.
    if not state.task.briefed and isinstance(briefing := store.log.child(state.head, Briefing), Briefing):
        snapshot, records = briefing.snapshot, [*records, briefing]
    if snapshot is None:
        raise EcaError(
            f"Step {step.number} has no snapshot: the workspace was too large, or the thread had not yet run. "
            "Choose another step."
        )
    return snapshot, next((each.commit for each in reversed(records) if each.commit), None)
