"""`eca apply`: merges the changes of a fork or a child into its parent. The caller holds the parent's lock."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from eca.checkpoints.in_flight import InFlight
from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.core.branch import Branch
from eca.core.children import Applied, Merge, Spawn, Tally
from eca.core.errors import EcaError, UsageError
from eca.core.faults import fault_point
from eca.core.files import Change, Version, file_names
from eca.core.records import FileChanges, Outcome, Owner, Proof, Record
from eca.core.state import Ending, Status
from eca.core.text import join_names
from eca.engine.children.folders import mergeable_changes, unmergeable_work
from eca.engine.history.rewind import finish_rewind
from eca.engine.status import branch_so_far, latest_tally
from eca.engine.steps import add_step
from eca.memory.facts import share_facts
from eca.workspace import restore
from eca.workspace.merge import is_mergeable, merge_changes
from eca.workspace.snapshots import Snapshots


@dataclass(frozen=True)
class Merged:
    """What `eca apply` did to the parent's workspace. Rewinding the parent to `undo_step` undoes it."""

    parent: str
    changed_files: list[str]
    undo_step: int
    warnings: list[str]

    @property
    def summary(self) -> str:
        if not self.changed_files:
            return f"Nothing was changed: there is nothing more that the workspace of {self.parent} can take."
        return f"Changed {join_names(self.changed_files, 30)} in the workspace of {self.parent}. No check was run."


def apply(store: Store, source: Thread, parent: Thread, secret: str, *, replace: bool) -> Merged:
    head, source_head = store.steps.head(parent.id), store.steps.head(source.id)
    if head.next and InFlight.after(head.state.head, store.log).records:
        raise UsageError(f"Thread {parent.id} stopped in the middle of a step. First run `eca resume {parent.id}`.")
    if parent.repository and store.queue.ticket(parent.id):
        raise UsageError(f"Thread {parent.id} is queued. Wait until it ends, or stop it with `eca cancel`.")
    branch = store.branch(head.state)
    source_branch = branch_so_far(source_head, store)
    ours, theirs = _changes_since_parting(source, source_branch, branch)
    if not replace and (through := _taken_through(source.id, branch)) and source_branch.find(through):
        theirs = source_branch.changes(through + 1)
    present, snapshot = _present_files(parent, head, branch, store, secret)

    # One at a time, since the net change to a file would also hold what the user edited in between.
    taken_out = [each.reversed() for each in reversed(ours)] if replace else []
    changes, conflicts = merge_changes(
        [*filter(is_mergeable, taken_out), *mergeable_changes(source, theirs, store)], present, store.blobs
    )
    conflicts += [] if parent.repository else restore.obstacles(changes, parent.folder())
    if conflicts:
        remedy = f"Take them out first with --replace, or merge by hand from `eca diff {source.id}`."
        remedy = remedy if ours and not replace else f"Merge by hand from `eca diff {source.id}`."
        raise EcaError(f"Nothing was changed: other changes conflict in {join_names(conflicts, 50)}. {remedy}")

    warnings = [f"Not applied: {each.path} ({each.why_not_covered})." for each in theirs if each.why_not_covered]
    if source.is_child and (left := unmergeable_work(source, store)):
        warnings = [f"Not applied: {join_names(left)}. That work is only in the copy at {source.workspace}."]
    if source_head.next:
        warnings.append(f"Thread {source.id} has not finished, so this is only its work so far.")
    with store.database.transaction(sync=True):
        share_facts(store.database, source.id)
        if changes:
            after = snapshot and store.trees.with_changes(snapshot, changes)
            _add_step(
                store,
                parent,
                head,
                branch,
                Applied(thread=source.id, through=source_branch.head, changes=changes, snapshot=after),
            )
    fault_point("apply.recorded")
    warnings += finish_rewind(store, parent) if parent.restoring else []
    return Merged(parent.id, file_names(changes), head.number, warnings)


def _changes_since_parting(source: Thread, theirs: Branch, ours: Branch) -> tuple[list[Change], list[Change]]:
    """Each of the parent's own changes since the two threads parted, and the net changes of the other thread."""
    if source.is_child:
        spawns = (each for each in ours.records if isinstance(each, Spawn))
        spawn = next((each for each in spawns if any(child.thread == source.id for child in each.children)), None)
        return _own_changes(ours, spawn.id) if spawn else [], theirs.changes()
    shared = max((each.id for each in theirs.records if ours.find(each.id)), default=0)
    return _own_changes(ours, shared + 1), theirs.changes(shared + 1)


def _taken_through(thread: str, branch: Branch) -> int:
    """The last of the thread's records whose changes the parent has already taken, or 0."""
    taken = (each for each in branch.latest(FileChanges) if isinstance(each, Applied | Merge) and each.changes)
    return next((each.through for each in taken if each.thread == thread), 0)


def _own_changes(branch: Branch, since: int) -> list[Change]:
    owned = (each for record in branch.since(since) for each in record.owned_changes())
    return [each.change for each in owned if each.owner is Owner.THREAD]


def _present_files(
    parent: Thread, head: Step, branch: Branch, store: Store, secret: str
) -> tuple[Callable[[str], Version | None], str | None]:
    """A function that gives each path's present version, and the present snapshot."""
    if not parent.repository:
        snapshots = Snapshots.for_branch(store, branch, parent.folder(), secret)
        return snapshots.keep, snapshots.take()
    if not (snapshot := head.state.snapshot):
        raise EcaError(f"Thread {parent.id} has no snapshot to apply the changes to. Use `eca diff` instead.")
    return partial(store.trees.find, snapshot), snapshot


def _add_step(store: Store, parent: Thread, head: Step, branch: Branch, applied: Applied) -> None:
    """The files are written afterwards, as a rewind's are, so that the next command can finish that after a kill."""
    state = head.state

    def append(record: Record) -> None:
        store.log.append(branch.head, record)
        branch.records.append(record)

    append(applied)
    names = file_names(branch.changes(state.task.request))
    state.snapshot, state.task.changed = applied.snapshot, len(names)
    state.task.checked = state.task.proved = None
    if head.next is None:  # the earlier outcome was about other files
        tally = _with_applied(latest_tally(head, branch), applied.thread)
        warnings = [f"Not verified: `eca apply` took the changes of {applied.thread}, and runs no check."]
        if failed := [each.item for each in tally.items if not each.passed]:
            warnings.append(
                f"These items have not succeeded: {join_names(failed, 5)}. Run `eca resume {parent.id} --retry`."
            )
        status = Status.FAILED if failed else Status.UNVERIFIED
        proof = Proof(level="none", reason="No check has run since.")
        if state.task.split:
            append(tally)
        append(
            Outcome(
                status=status,
                answer=next(branch.latest(Outcome)).answer,
                changed_files=names,
                warnings=warnings,
                proof=proof,
            )
        )
        state.task.ending = Ending(status=status, reason=warnings[0])
    elif state.task.waiting and state.task.waiting.gate:
        raise UsageError(f"Thread {parent.id} waits at a gate, which shows its changes so far. First settle that.")
    elif head.agent_next in ("prove", "quality_gate", "review", "finish"):
        raise UsageError(f"Thread {parent.id} stopped after its check. First run `eca resume {parent.id}`.")
    state.head = branch.head
    summary = f"Applied {applied.thread}: {join_names(file_names(applied.changes), 5)}"
    add_step(store, parent.id, head, state, summary, [applied.ref])
    parent.restoring = None if parent.repository else applied.id
    store.threads.save(parent)


def _with_applied(tally: Tally, thread: str) -> Tally:
    taken = {
        "applied": True,
        "passed": True,
        "status": Status.UNVERIFIED,
        "proof": None,
        "reason": "`eca apply` took it.",
    }
    is_attempt = any(each.thread == thread for each in tally.attempts)
    return Tally(
        items=[each.model_copy(update=taken if each.thread == thread else {}) for each in tally.items],
        attempts=[
            each.model_copy(update={"chosen": each.thread == thread} if is_attempt else {}) for each in tally.attempts
        ],
    )
