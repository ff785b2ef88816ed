"""Rewinding: takes a thread and its files back to an earlier step, in place. The caller holds the thread's lock."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass

from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.config.settings import Settings
from eca.core.children import Applied
from eca.core.errors import EcaError
from eca.core.faults import fault_point
from eca.core.files import file_names
from eca.core.records import Evidence, Intent, Jump, Overwritten, Unwatched
from eca.core.state import Ending, Status
from eca.core.text import count, join_names
from eca.engine.children.family import stop_children
from eca.engine.children.queued import cancel_with_children
from eca.engine.status import branch_so_far
from eca.engine.steps import add_step
from eca.processes.jobs import Jobs
from eca.processes.named import Processes
from eca.workspace import restore
from eca.workspace.ignored import NOT_KEPT_BECAUSE
from eca.workspace.restore_plan import RestorePlan, path_histories, plan_restore
from eca.workspace.snapshots import TOO_LARGE, Snapshots


class EditConflict(EcaError):
    """A rewind would overwrite files that the user has edited."""

    def __init__(self, files: str) -> None:
        remedy = "Rewind with --force to overwrite your edits (this can be undone), or fork instead."
        super().__init__(f"Nothing was changed: you have edited {files} since. {remedy}")
        self.files = files


@dataclass(frozen=True)
class Rewound:
    """What a rewind did. Rewinding to `undo_step` undoes it."""

    step: int
    undo_step: int
    restored: list[str]
    removed: list[str]
    warnings: list[str]

    @property
    def summary(self) -> str:
        done = {"Restored": self.restored, "Removed": self.removed}
        return (
            " ".join(f"{verb} {join_names(names, 30)}." for verb, names in done.items() if names)
            or "No file was changed."
        )


@dataclass(frozen=True)
class RewindPreview:
    """What a rewind would do."""

    restored: list[str]
    removed: list[str]
    edited: list[str]  # the user's own edits among those, which only a forced rewind overwrites
    warnings: list[str]  # what it would leave, and what it would stop


def preview(store: Store, thread: Thread, target: Step, settings: Settings) -> RewindPreview:
    branch = branch_so_far(store.steps.head(thread.id), store)
    histories = path_histories(branch.records, store.branch(_with_unfinished_call(target, store).state).records)
    if thread.repository:
        plan = RestorePlan(changes=[each.change for each in histories if not each.change.why_not_covered])
    else:
        keep = Snapshots.for_branch(store, branch, thread.folder(), settings.secret).keep
        plan, forced = (plan_restore(histories, thread.folder(), keep, force=each) for each in (False, True))
        plan.changes += (each for each in forced.changes if each.path in plan.conflicts)
    warnings = list(_not_reverted_warnings(plan))
    if isinstance(last := branch.records[-1], Intent) and (last.job or last.changes):
        warnings.append("A call was under way when the thread stopped. What it changed is not listed here.")
    if running := [each.name for each in Processes(store.home.processes(thread.id), {}).running()]:
        warnings.append(f"These background processes would be stopped: {join_names(running)}.")
    restored = sorted(set(file_names(each for each in plan.changes if each.after)))
    removed = sorted(set(file_names(each for each in plan.changes if not each.after)))
    return RewindPreview(restored, removed, list(plan.conflicts), warnings)


def rewind(
    store: Store, thread: Thread, target: Step, settings: Settings, *, force: bool, keeps_processes: bool = False
) -> Rewound:
    head = store.steps.head(thread.id)
    if thread.repository:  # nobody else edits its files, and the next worker restores them from the snapshot
        histories = path_histories(store.branch(head.state).records, store.branch(target.state).records)
        jump = Jump(changes=[each.change for each in histories if not each.change.why_not_covered])
        with store.database.transaction(sync=True):
            cancel_with_children(thread.id, store)
            _add_jump(store, thread, head, target, jump)
        return _rewound(target, head, jump, [])

    # Imported here, because read-only commands also load this module and do not need these.
    from eca.engine.history.unfinished import close_unfinished
    from eca.nodes.effects.ownership import Ownership

    stop_children(head, store)
    workspace = thread.folder()
    snapshots = Snapshots.for_branch(store, store.branch(head.state), workspace, settings.secret)
    with closing(Jobs(store.home.jobs(thread.id), {})) as jobs:
        jobs.stop_all()
        head = close_unfinished(head, Ownership(store, thread, snapshots, jobs), settings)
    step, target = target, _with_unfinished_call(target, store)
    current_branch, target_branch = store.branch(head.state), store.branch(target.state)
    histories = path_histories(current_branch.records, target_branch.records)
    plan = plan_restore(histories, workspace, snapshots.keep, force=force)
    abandoned = [each for each in current_branch.latest(Evidence) if not target_branch.find(each.id)]
    plan.not_covered |= {name: NOT_KEPT_BECAUSE for each in abandoned for name in each.replaced_products}

    store.blobs.require(each.after.content for each in plan.changes if each.after and each.after.has_content)
    if blocked := restore.obstacles(plan.changes, workspace):
        raise EcaError(
            f"Nothing was changed: {join_names(blocked)} would be in the way. Move it away, then rewind again."
        )
    if plan.conflicts:
        raise EditConflict(join_names(plan.conflicts, 50))

    stopped = [] if keeps_processes else Processes(store.home.processes(thread.id), {}).stop_running()
    jump = Jump(changes=plan.changes, left=plan.left)
    edits = Overwritten(changes=plan.edits, snapshot=snapshots.take()) if plan.edits else None
    with store.database.transaction(sync=True):
        head = _add_overwritten(store, head, edits) if edits else head
        _add_jump(store, thread, head, target, jump)
    fault_point("rewind.recorded")
    warnings = [*finish_rewind(store, thread), *_not_reverted_warnings(plan)]
    warnings += [f"Stopped the thread's background processes: {join_names(stopped)}."] if stopped else []
    warnings += [TOO_LARGE] if any(TOO_LARGE in each.warnings for each in abandoned) else []
    if kept := file_names(target_branch.changes(step.state.head + 1)):
        warnings.append(
            f"The unfinished call changed {join_names(kept, 50)}. To revert that, rewind to an earlier step."
        )
    return _rewound(step, head, jump, warnings)


def abandon_task(store: Store, thread: Thread, settings: Settings) -> list[str]:
    """Drop the thread's unfinished task and its open todos, and keep its files. Returns warnings."""
    head, warnings = store.steps.head(thread.id), []
    if head.next:
        warnings = rewind(store, thread, head, settings, force=False, keeps_processes=True).warnings
    state = (head := store.steps.head(thread.id)).state
    for todo in state.todos:
        todo.status = "skipped" if todo.is_open else todo.status
    if head.next and not head.is_workflow:  # if it is resumed, it only ends
        state.after, state.task.waiting = None, None
        state.task.ending = Ending(status=Status.BLOCKED, reason="The task was abandoned.")
    if state != head.state:
        add_step(store, thread.id, head, state, "Abandoned the task")
    return warnings


def _with_unfinished_call(step: Step, store: Store) -> Step:
    """Return the step that records the call that was unfinished at `step`, if there is one, or else `step`.

    Rewinding to the step where a thread stopped only drops its task, so the unfinished call's changes are kept.
    """
    for later in store.steps.after(step.thread, step.number)[:1]:
        adds_records = later.parent == step.key and later.node is None and later.state.head != step.state.head
        if adds_records and isinstance(store.log.get(later.state.head), Evidence | Unwatched):
            return later
    return step


def finish_rewind(store: Store, thread: Thread) -> list[str]:
    """Apply the file changes of a recorded rewind or apply. After a kill, the next command does it."""
    jump, workspace = store.log.get(thread.restoring or 0), thread.folder()
    assert isinstance(jump, Jump | Applied)
    action = "rewind" if isinstance(jump, Jump) else "apply"
    if isinstance(jump, Jump):
        Jobs(store.home.jobs(thread.id), {}).clear()
    edited = restore.conflicts(jump.changes, workspace, store.blobs)
    try:
        restore.apply(jump.changes, workspace, store.blobs, skip=edited)
    except OSError as error:
        raise EcaError(
            f"The {action} of {thread.id} is half done: {error}. Fix the problem, and eca will finish the {action}."
        ) from error
    thread.restoring = None
    store.threads.save(thread)
    return [f"The {action} skipped {join_names(edited)}, which you changed meanwhile."] if edited else []


def by_reason(reasons: Mapping[str, str]) -> dict[str, str]:
    """Group paths by their reason, and format each group as a list for a message."""
    groups = defaultdict(list)
    for path, reason in reasons.items():
        groups[reason].append(path)
    return {reason: join_names(paths, 50) for reason, paths in groups.items()}


def _not_reverted_warnings(plan: RestorePlan) -> Iterator[str]:
    for reason, paths in by_reason(plan.left_because).items():
        yield f"Not reverted, unless you rewind with --force: {paths} ({reason})."
    for reason, paths in by_reason(plan.not_covered).items():
        yield f"Not reverted: {paths} ({reason})."


def _rewound(target: Step, old_head: Step, jump: Jump, warnings: list[str]) -> Rewound:
    restored = file_names(each for each in jump.changes if each.after)
    removed = file_names(each for each in jump.changes if not each.after)
    return Rewound(target.number, old_head.number, restored, removed, warnings)


def _add_overwritten(store: Store, head: Step, record: Overwritten) -> Step:
    state = head.state
    store.log.append(state.head, record)
    state.head, state.snapshot = record.id, record.snapshot
    summary = f"Kept your edits of {join_names(file_names(record.changes), 5)}"
    return add_step(store, head.thread, head, state, summary, [record.ref])


def _add_jump(store: Store, thread: Thread, head: Step, target: Step, jump: Jump) -> None:
    from eca.memory.facts import follow_rewind  # read-only commands do not need the memory package

    state, current = target.state, head.state
    store.log.append(state.head, jump)
    state.head, state.options, state.harness = jump.id, current.options, current.harness
    state.former_workspaces, state.agent = current.former_workspaces, current.agent
    branch = store.branch(state)
    state.task.changed = len(file_names(branch.changes(state.task.request)))
    restored = count(len(file_names(jump.changes)), "file")
    summary = f"Rewound from step {head.number} to {target.number}, reverting {restored}"
    add_step(store, head.thread, target, state, summary, [jump.ref], number=head.number + 1)
    follow_rewind(store.database, thread.id, branch)
    thread.restoring, thread.error = None if thread.repository else jump.id, None
    store.threads.save(thread)
