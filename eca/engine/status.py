"""A thread's status and result. Both come from its latest step and its lock, so a kill cannot make them stale."""

from eca.checkpoints.in_flight import InFlight
from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.core.branch import Branch
from eca.core.events import Stopped
from eca.core.files import file_names
from eca.core.records import Decision, Intent, Jump, Outcome, Result, Unwatched
from eca.core.state import Status, Waiting
from eca.engine.steps import graph_of


def waiting_at(step: Step, store: Store) -> Waiting | None:
    """Return what the thread asks a person at this step, or None if it asks nothing or has its answer."""
    if step.next is None or step.next not in graph_of(state := step.state, store).interrupts:
        return None
    waiting = state.task.waiting
    if waiting is None or store.options(state).approves(waiting) or InFlight.after(state.head, store.log).has(Decision):
        return None
    return waiting.model_copy(update={"step": step.number})


def has_just_jumped(head: Step, store: Store) -> bool:
    """Whether nothing has happened since a fork or a rewind, so that a new task may replace the current one."""
    record = head.state.head
    return isinstance(store.log.get(record), Jump) and not InFlight.after(record, store.log).has(Intent)


def is_only_screened(head: Step, store: Store) -> bool:
    """Whether the latest step screened a call, and nothing has acted on that ruling yet."""
    state = head.state
    if state.after != "screen" or head.next not in ("approve_tool", "run_tool", "verify"):
        return False
    return not InFlight.after(state.head, store.log).has(Decision, Intent, Result, Unwatched)


def status_of(thread: Thread, head: Step, store: Store) -> Status:
    if not head.is_readable:
        return Status.ERROR
    if head.next is None and (ending := head.state.task.ending):
        return ending.status
    if waiting_at(head, store):
        return Status.WAITING
    if store.is_in_use(thread.id):
        return Status.RUNNING
    if thread.repository and store.queue.ticket(thread.id):
        return Status.QUEUED
    return Status.ERROR if thread.error else Status.INTERRUPTED


def branch_so_far(head: Step, store: Store) -> Branch:
    """The thread's records up to its latest step, plus those that an unfinished node has written since."""
    branch = store.branch(head.state)
    branch.records += InFlight.after(branch.head, store.log).records if head.next else []
    return branch


def result_of(thread: Thread, head: Step, store: Store) -> Stopped:
    """The result of a thread that is not running."""
    task, branch = head.state.task, branch_so_far(head, store)
    if head.next is None:
        outcome = next(branch.latest(Outcome))
        return Stopped(thread=thread.id, usage=task.usage, **outcome.model_dump())
    waiting = waiting_at(head, store)
    unfinished = Status.QUEUED if thread.repository and store.queue.ticket(thread.id) else Status.INTERRUPTED
    return Stopped(
        thread=thread.id,
        status=Status.ERROR if thread.error else Status.WAITING if waiting else unfinished,
        changed_files=file_names(branch.changes(task.request)),
        warnings=[thread.error] if thread.error else [],
        waiting=waiting,
        usage=task.usage,
    )


def how_to_continue(thread: str, waiting: Waiting | None) -> list[str]:
    """The commands with which a person can continue an unfinished thread."""
    if waiting is None:
        return [f"eca resume {thread}"]
    at = f"--at {waiting.step}"
    if waiting.kind == "question":
        return [f'eca answer {thread} {at} "TEXT"']
    return [f"eca approve {thread} {at}", f'eca reject {thread} {at} --reason "TEXT"']
