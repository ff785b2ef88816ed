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
from eca.core.stages import StageResult, Visit
from eca.core.state import Status, Task, Waiting
from eca.engine.breakpoints import Breakpoints
from eca.engine.children.family import Family
from eca.engine.children.stages import open_stage, unrecorded_work
from eca.engine.steps import own_wait, spent_time
from eca.graph.agent import AGENT


def waiting_at(step: Step, store: Store) -> Waiting | None:
    """What the thread asks a person at this step. Once no child can run on, that is the children's oldest question."""
    family = Family.at(step, store)
    if not family:
        return own_wait(step, store)
    return None if family.can_run else next(iter(family.waits), None)


def count_waits(thread: str, store: Store) -> int:
    """Count the times that the thread has waited for a person, on any branch and for any child."""
    answered_for_children = sum(
        count_waits(child.id, store) - bool(waiting_at(store.steps.head(child.id), store))
        for child in store.threads.children(thread)
    )
    waiting = waiting_at(store.steps.head(thread), store)
    is_waiting_for_child = bool(waiting and waiting.thread)
    states = (step.state for step in store.steps.all(thread) if step.is_workflow or step.next in AGENT.interrupts)
    own = {each.head for each in states if each.task.waiting and not store.options(each).approves(each.task.waiting)}
    return answered_for_children + is_waiting_for_child + len(own)


def is_queued(thread: Thread, store: Store) -> bool:
    """Whether workers have the thread, or one of its children, to run."""
    return bool(thread.repository and store.queue.has_work(thread.owner, thread.id))


def latest_tally(head: Step, branch: Branch) -> Tally:
    """What became of the latest task's attempts or items. It is empty while they run."""
    tallies = branch.latest(Tally, head.state.task.request) if head.next is None else ()
    return next(iter(tallies), None) or Tally()


def stage_results(head: Step, branch: Branch) -> list[StageResult]:
    """Each visit of a stage in the latest task, oldest first."""
    records = branch.between(head.state.task.request, head.state.head) if head.is_workflow else ()
    return [each.result for each in records if isinstance(each, Visit)]


def has_just_jumped(head: Step, store: Store) -> bool:
    """Whether nothing has happened since a fork or a rewind, so that a new task may replace the current one."""
    record = head.state.head
    return isinstance(store.log.get(record), Jump) and not InFlight.after(record, store.log).has(Intent, Spawn)


def is_only_screened(head: Step, store: Store) -> bool:
    """Whether the latest step screened a call, and nothing has acted on that ruling yet."""
    state, undone = head.state, ("approve_tool", "run_hooks", "run_tool", "run_children", "verify")
    if state.after not in ("screen", "run_hooks") or not state.task.call or head.agent_next not in undone:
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
    if spent_time(head.state, store) and not thread.error:
        return Status.LIMIT
    if is_queued(thread, store):
        return Status.QUEUED
    return Status.ERROR if thread.error else Status.INTERRUPTED


def branch_so_far(head: Step, store: Store) -> Branch:
    """The thread's records up to its latest step, plus those that an unfinished node has written since.

    If the node waits for a stage's thread, a last record that is not in the log holds that thread's work so far.
    """
    branch = store.branch(head.state)
    branch.records += InFlight.after(branch.head, store.log).records if head.next else []
    if (stage := open_stage(head, store)) and (work := unrecorded_work(stage, branch, store)).through > branch.head:
        branch.records.append(work.model_copy(update={"id": work.through}))
    return branch


def result_of(thread: Thread, head: Step, store: Store) -> Stopped:
    """The result of a thread that is not running."""
    task, branch = head.state.task, branch_so_far(head, store)
    stages = stage_results(head, branch)
    if head.next is None:
        outcome = next(branch.latest(Outcome))
        tally = latest_tally(head, branch)
        return Stopped(
            thread=thread.id,
            usage=task.usage,
            attempts=tally.attempts,
            items=tally.items,
            stages=stages,
            **outcome.model_dump(),
        )
    waiting, family = waiting_at(head, store), Family.at(head, store)
    out_of_time = None if waiting else spent_time(head.state, store)
    unfinished = Status.LIMIT if out_of_time else Status.QUEUED if is_queued(thread, store) else Status.INTERRUPTED
    problem = thread.error or out_of_time or breakpoint_message(thread, head, store)
    return Stopped(
        thread=thread.id,
        status=Status.ERROR if thread.error else Status.WAITING if waiting else unfinished,
        changed_files=file_names(branch.changes(task.request)),
        warnings=[problem] if problem else [],
        stages=stages,
        waiting=waiting,
        waiting_all=family.waits if family else [],
        usage=family.usage_with_parent(head, store) if family else task.usage,
    )


def breakpoint_message(thread: Thread, head: Step, store: Store) -> str | None:
    """If the thread or its open stage stands at a breakpoint, a sentence that says so."""
    breakpoints = Breakpoints(store.home, thread)
    if not breakpoints.nodes or waiting_at(head, store):
        return None
    stage = open_stage(head, store)
    return breakpoints.message_at(store.steps.head(stage.thread) if stage else head)


def how_to_continue(thread: str, waiting: Waiting | None) -> list[str]:
    """The commands with which a person can continue an unfinished thread."""
    if waiting is None:
        return [f"eca resume {thread}"]
    thread, at = waiting.thread or thread, f"--at {waiting.step}"
    if waiting.kind == "question":
        return [f'eca answer {thread} {at} "TEXT"']
    return [f"eca approve {thread} {at}", f'eca reject {thread} {at} --reason "TEXT"']


def how_to_follow_up(thread: str, task: Task) -> list[str]:
    """The commands with which a person can go on from a task that has ended."""
    status, commands = task.ending and task.ending.status, [f'eca run "TASK" --thread {thread}']
    if status is Status.FAILED and (task.workflow or task.split):
        return [f"eca resume {thread} --retry", *commands]
    return [f"eca resume {thread}", *commands] if status is Status.LIMIT else commands
