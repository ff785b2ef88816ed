"""A thread's status and result. Both come from its latest step and its lock, so a kill cannot make them stale."""

from eca.checkpoints.in_flight import InFlight
from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.core.branch import Branch
from eca.core.children import Spawn, Tally
from eca.core.events import Stopped
from eca.core.files import file_names
from eca.core.records import Decision, Intent, Jump, Outcome, Result, Unwatched
from eca.core.state import Status, Waiting
from eca.engine.children.family import Family
from eca.engine.steps import own_wait


def waiting_at(step: Step, store: Store) -> Waiting | None:
    """What the thread asks a person at this step. Once no child can run on, that is the children's oldest question."""
    family = Family.at(step, store)
    return next(iter(() if family.can_run else family.waits), None) if family else own_wait(step, store)


def is_queued(thread: Thread, store: Store) -> bool:
    """Whether workers have the thread, or one of its children, to run."""
    return bool(thread.repository and (store.queue.ticket(thread.id) or store.queue.queued_children(thread.id)))


def latest_tally(head: Step, branch: Branch) -> Tally:
    """What became of the latest task's attempts or items. It is empty while they run."""
    tallies = branch.latest(Tally, head.state.task.request) if head.next is None else ()
    return next(iter(tallies), None) or Tally()


def has_just_jumped(head: Step, store: Store) -> bool:
    """Whether nothing has happened since a fork or a rewind, so that a new task may replace the current one."""
    record = head.state.head
    return isinstance(store.log.get(record), Jump) and not InFlight.after(record, store.log).has(Intent)


def is_only_screened(head: Step, store: Store) -> bool:
    """Whether the latest step screened a call, and nothing has acted on that ruling yet."""
    state = head.state
    if state.after != "screen" or head.next not in ("approve_tool", "run_tool", "run_children", "verify"):
        return False
    return not InFlight.after(state.head, store.log).has(Decision, Intent, Result, Spawn, Unwatched)


def status_of(thread: Thread, head: Step, store: Store) -> Status:
    if not head.is_readable:
        return Status.ERROR
    if head.next is None and (ending := head.state.task.ending):
        return ending.status
    if waiting_at(head, store):
        return Status.WAITING
    if store.is_in_use(thread.id):
        return Status.RUNNING
    if is_queued(thread, store):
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
        tally = latest_tally(head, branch)
        return Stopped(
            thread=thread.id, usage=task.usage, attempts=tally.attempts, items=tally.items, **outcome.model_dump()
        )
    waiting, family = waiting_at(head, store), Family.at(head, store)
    unfinished = Status.QUEUED if is_queued(thread, store) else Status.INTERRUPTED
    return Stopped(
        thread=thread.id,
        status=Status.ERROR if thread.error else Status.WAITING if waiting else unfinished,
        changed_files=file_names(branch.changes(task.request)),
        warnings=[thread.error] if thread.error else [],
        waiting=waiting,
        waiting_all=family.waits if family else [],
        usage=family.usage_with_parent(head, store) if family else task.usage,
    )


def how_to_continue(thread: str, waiting: Waiting | None) -> list[str]:
    """The commands with which a person can continue an unfinished thread."""
    if waiting is None:
        return [f"eca resume {thread}"]
    thread, at = waiting.thread or thread, f"--at {waiting.step}"
    if waiting.kind == "question":
        return [f'eca answer {thread} {at} "TEXT"']
    return [f"eca approve {thread} {at}", f'eca reject {thread} {at} --reason "TEXT"']
