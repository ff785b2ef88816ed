"""Starting child threads exactly once, and waiting for them."""

from collections.abc import Callable

from langgraph.types import interrupt

from eca.core.children import ChildReports, Spawn
from eca.core.records import Decision
from eca.core.state import State
from eca.nodes.context import RunContext

_MAX_PARENT_CHARS = 40


def child_id(position: int, run: RunContext) -> str:
    """The log's head is part of the id, so a fork, a rewind and a retry each get new children."""
    return f"{run.thread.id[:_MAX_PARENT_CHARS]}.{run.journal.head}-{position + 1}"


def await_children(make_spawn: Callable[[], Spawn], state: State, run: RunContext) -> ChildReports:
    """Run the children until none can go on, and add what they spent to the task's usage."""
    spawn = start_children(make_spawn, run)
    return collect_reports(spawn, state, run, first=lambda: wait_for_children(spawn, state, run))


def start_children(make_spawn: Callable[[], Spawn], run: RunContext) -> Spawn:
    def new_spawn() -> Spawn:
        run.children.forget_errors(spawn := make_spawn())
        return spawn

    return run.journal.once(Spawn, new_spawn)


def wait_for_children(spawn: Spawn, state: State, run: RunContext) -> None:
    """Call this only while producing a record, so that a replay runs no child."""
    while waiting := run.children.run(spawn, state):
        run.children.decide(waiting, Decision.from_answer(interrupt(waiting.as_interrupt()), waiting))


def collect_reports(
    spawn: Spawn, state: State, run: RunContext, first: Callable[[], None] = lambda: None
) -> ChildReports:
    def collect() -> ChildReports:
        first()
        return run.children.reports(spawn)

    reports = run.journal.once(ChildReports, collect)
    state.task.usage = run.journal.usage(state.task.request)
    return reports
