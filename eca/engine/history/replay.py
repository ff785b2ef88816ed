"""Replay: runs the real graph again from a thread's log, to see whether it still takes the same path.

Every side effect happens inside `Journal.once`. So a journal that only looks records up gives a run with no network and
no side effects, and the nodes need no special code for it.
"""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from eca.checkpoints.journal import Journal
from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.config.harness import Harness
from eca.config.settings import Settings
from eca.core.branch import Branch, R
from eca.core.records import Note, Record, Result
from eca.core.state import Ruling
from eca.engine.args import RunArgs
from eca.engine.children.runner import Children
from eca.engine.history.request_changes import RequestChanges, text_diff
from eca.engine.steps import graph_of
from eca.graph.definition import Graph
from eca.graph.machine import Machine, Transition
from eca.memory.memory import Memory
from eca.nodes.context import RunContext
from eca.permissions.calls import Permission
from eca.processes.jobs import Jobs
from eca.tools.mcp.pool import Pool
from eca.workspace.snapshots import Snapshots


@dataclass(frozen=True)
class Difference:
    """The first step that a replay did not reproduce, and how it differed."""

    step: Step
    what: str


@dataclass
class Replayed:
    path: Difference | None = None
    request: Difference | None = None  # what the model would be sent differs, as this diff shows


class _Differs(Exception):
    pass


class _SegmentEnded(Exception):
    """The recording has ended, or its next step is an input."""


def replay(store: Store, steps: Sequence[Step], harness: Harness | None, show: Callable[[Step], None]) -> Replayed:
    """Replay from the first step, and compare each later step. A given `harness` replaces the recorded one."""
    recording, found = store.branch(steps[-1].state), Replayed()
    with tempfile.TemporaryDirectory() as scratch:
        for first, *expected in _segments(steps):
            show(first)
            if expected:
                found.path = _replay_segment(store, recording, first, expected, harness, Path(scratch), show, found)
            if found.path:
                break
    return found


def _segments(steps: Sequence[Step]) -> Iterator[Sequence[Step]]:
    """Split the steps at each input. An input comes from outside the graph, so it is used as recorded."""
    starts = [index for index, step in enumerate(steps) if index == 0 or step.node is None]
    return (steps[start:end] for start, end in zip(starts, [*starts[1:], len(steps)], strict=True))


def _replay_segment(
    store: Store,
    recording: Branch,
    first: Step,
    expected: list[Step],
    harness: Harness | None,
    scratch: Path,
    show: Callable[[Step], None],
    found: Replayed,
) -> Difference | None:
    def compare(transition: Transition) -> None:
        _compare(transition, expected[0], recording, graph)
        is_request = expected[0].agent_node in ("plan", "act")
        if not found.request and (diff := journal.changed_note or (is_request and requests.in_latest_request(run))):
            found.request = Difference(expected[0], diff)
        show(expected.pop(0))
        if not expected:
            raise _SegmentEnded

    state = first.state
    graph = graph_of(state, store)
    journal, requests = _Playback(recording, state.head), RequestChanges(store, store.harness(state))
    run = RunContext(
        options=store.options(state),
        harness=harness or store.harness(state),
        settings=Settings(),
        store=store,
        journal=journal,
        snapshots=Snapshots(store, scratch),
        jobs=Jobs(scratch, {}),
        memory=_ReadOnlyMemory(store.database, "", scratch),
        inbox=store.inbox(""),
        servers=Pool(),
        thread=Thread(first.thread, str(scratch), str(scratch), title="", model=""),
        ask=_never,
        emit=lambda event: None,
        children=Children(store, RunArgs(), _never),
        recorded_permission=lambda: _permission_at(expected[0]),
    )
    machine = Machine(graph, run, compare)
    try:
        with suppress(_SegmentEnded):
            machine.run_from(first)
    except _Differs as differs:
        return Difference(expected[0], str(differs))
    return Difference(expected[0], "the graph now stops before it") if expected else None


def _permission_at(step: Step) -> Permission:
    """Rebuild the permission that a step's call got. It depended on the files at the time, so it is not recomputed."""
    call = step.state.task.call
    is_refused = call is None or call.ruling is Ruling.REFUSE
    return Permission(
        reads_only=bool(call and call.reads_only),
        forbidden="it was refused" if is_refused else "",
        needs_approval=(asks := bool(call and call.ruling is Ruling.APPROVE)),
        always_asks=asks,
    )


def _compare(transition: Transition, step: Step, recording: Branch, graph: Graph) -> None:
    edge = graph.route(transition.state)
    if transition.state.after != step.node:
        raise _Differs(f"the graph now runs {transition.state.after} in its place")
    if edge.to != step.next:
        raise _Differs(f"it went to {step.next} ({step.why}), and now goes to {edge.to} ({edge.why})")
    if transition.state.head != step.state.head:
        dropped = recording.since(transition.state.head + 1)[0]
        raise _Differs(f"it wrote a {dropped.kind} ({dropped.ref}), and now does not")


class _Playback(Journal):
    """A journal that only reads the recording. A node that tries to write a new record causes a difference."""

    def __init__(self, recording: Branch, head: int) -> None:
        Branch.__init__(self, recording.before(head + 1))
        self._recording = recording.records
        self.changed_note = ""

    def write(self, record: R) -> R:
        recorded = super().write(record)
        is_note = isinstance(record, Note) or (isinstance(record, Result) and record.source == "gate")
        if is_note and isinstance(record, Note | Result) and isinstance(recorded, Note | Result):
            self.changed_note = self.changed_note or text_diff("a note", recorded.text, record.text)
        return recorded

    def _recorded(self, kind: type[Record]) -> Record | None:
        return next(iter(self._recording[len(self.records) : len(self.records) + 1]), None)

    def _poll_input(self, produce: Callable[[], R | None]) -> None:
        """Produce nothing: if the recording has no optional record here, there was none."""

    def _create(self, kind: type[R], produce: Callable[[], R]) -> R:
        raise _Differs(f"it now writes a {kind.kind} record, and did not then")


class _ReadOnlyMemory(Memory):
    def learn_from(self, result: Result) -> None:
        """Store nothing, so that a replay cannot bring back a fact that the user told eca to forget."""


def _never(*_: object) -> NoReturn:
    raise AssertionError("a replay asked the model, or ran a child")
