"""Taking a thread and its files back to an earlier step, in place. The caller holds the thread's lock."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from eca.checkpoints import restore
from eca.checkpoints.snapshots import TOO_LARGE, Snapshots
from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.checkpoints.travel import journey
from eca.core.branch import Branch
from eca.core.errors import EcaError
from eca.core.faults import fault_point
from eca.core.files import Change, file_names, net, read_version
from eca.core.records import Check, Evidence, Intent, Jump, Overwritten, Record, Result
from eca.core.text import count, some
from eca.engine.position import add_step
from eca.tools.runner.jobs import Jobs


class Edited(EcaError):
    def __init__(self, files: str) -> None:
        remedy = "Rewind with --force to replace that (it can be undone), or fork instead."
        super().__init__(f"Nothing was changed: you have edited {files} since. {remedy}")
        self.files = files


@dataclass(frozen=True)
class Rewound:
    step: int
    undo_step: int
    restored: list[str]
    warnings: list[str]

    @property
    def summary(self) -> str:
        return f"Restored {some(self.restored, 30)}." if self.restored else "No file was changed."


def rewind(store: Store, thread: Thread, target: Step, secret: str, *, force: bool) -> Rewound:
    from eca.memory.facts import follow_rewind  # commands that only read load this module, and need no memory

    head = store.steps.head(thread.id)
    here, there = store.branch(head.state), store.branch(target.state)
    if thread.repository:  # its files are nobody else's, and the next worker takes them from the snapshot
        jump, thread.error = Jump(changes=journey(here.records, there.records).changes), None
        with store.database.transaction(sync=True):
            store.queue.withdraw(thread.id)
            _add_jump(store, head, target, jump)
            follow_rewind(store.database, thread.id, there)
            store.threads.save(thread)
        return Rewound(target.number, head.number, file_names(jump.changes), [])

    workspace = thread.folder()
    with closing(Jobs(store.home.jobs(thread.id), {})) as jobs:
        jobs.stop_all()
        in_flight = _in_flight(store, here, jobs, Snapshots.for_branch(store, here, workspace, secret), workspace)
        way = journey(here.records, there.records, in_flight)

        store.blobs.require(each.after.content for each in way.changes if each.after and each.after.has_content)
        if blocked := restore.obstacles(way.changes, workspace):
            raise EcaError(f"Nothing was changed: {some(blocked)} would be in the way. Move that, then rewind again.")
        edited = restore.conflicts(way.changes, workspace, store.blobs)
        if (edited or way.entangled) and not force:
            raise Edited(some(sorted({*edited, *way.entangled}), 50))

        theirs = [_keep_edit(store, change, workspace) for change in way.changes if change.path in edited]
        jump = Jump(changes=net([*(each.reversed() for each in theirs), *way.changes]))
        with store.database.transaction(sync=True):
            if theirs:
                head = _add_overwritten(store, head, theirs)
            _add_jump(store, head, target, jump)
            follow_rewind(store.database, thread.id, there)
            thread.restoring, thread.error = jump.id, None
            store.threads.save(thread)
        fault_point("rewind.recorded")
        warnings = complete(store, thread)

    warnings += (f"{path} was not reverted: {reason}." for path, reason in way.not_covered.items())
    abandoned = here.latest(Evidence, since=min(there.head, here.head))
    warnings += [TOO_LARGE] if any(TOO_LARGE in each.warnings for each in abandoned) else []
    return Rewound(target.number, head.number, file_names(jump.changes), warnings)


def complete(store: Store, thread: Thread) -> list[str]:
    """Put the files of a recorded rewind in place. After a kill, the next command does this. Returns warnings."""
    jump, workspace = store.log.get(thread.restoring or 0), thread.folder()
    assert isinstance(jump, Jump)
    Jobs(store.home.jobs(thread.id), {}).clear()
    edited = restore.conflicts(jump.changes, workspace, store.blobs)
    try:
        restore.apply(jump.changes, workspace, store.blobs, sparing=edited)
    except OSError as error:
        raise EcaError(
            f"The rewind of {thread.id} is half done: {error}. Mend that, and eca will complete it."
        ) from error
    thread.restoring = None
    store.threads.save(thread)
    return [f"The rewind left {some(edited)} alone, which you changed meanwhile."] if edited else []


def _in_flight(store: Store, branch: Branch, jobs: Jobs, snapshots: Snapshots, workspace: Path) -> list[Change]:
    """What a killed node had changed. It is the thread's own, though no checkpoint has it."""
    changes: list[Change] = []
    head = branch.head
    while isinstance(intent := store.log.child(head, Intent), Intent):
        evidence: Record | None = store.log.child(intent.id, Result) or store.log.child(intent.id, Check)
        if isinstance(evidence, Evidence):
            changes, head = changes + evidence.changes, evidence.id
        elif intent.job and jobs.has_started(intent.job):
            ended = jobs.wait(intent.job, show=lambda text: None).unattended_since
            return changes + snapshots.since(intent, until=ended)[1]
        else:
            return changes + [each for each in intent.changes if read_version(workspace / each.path)[0] != each.before]
    return changes


def _keep_edit(store: Store, change: Change, workspace: Path) -> Change:
    version, data = read_version(workspace / change.path)
    if version and version.has_content:
        store.blobs.put(data)
    return Change(change.path, change.before, version)


def _add_overwritten(store: Store, head: Step, edits: list[Change]) -> Step:
    state, record = head.state, Overwritten(changes=edits)
    store.log.append(state.head, record)
    state.head = record.id
    return add_step(store, head.thread, head, state, f"Kept your edits of {some(file_names(edits), 5)}", [record.ref])


def _add_jump(store: Store, head: Step, target: Step, jump: Jump) -> None:
    state, kept = target.state, head.state
    store.log.append(state.head, jump)
    state.head, state.options, state.harness, state.former_workspaces = (
        jump.id,
        kept.options,
        kept.harness,
        kept.former_workspaces,
    )
    state.agent = kept.agent
    restored = count(len(file_names(jump.changes)), "file")
    summary = f"Rewound from step {head.number} to {target.number}, reverting {restored}"
    add_step(store, head.thread, target, state, summary, [jump.ref], number=head.number + 1)
