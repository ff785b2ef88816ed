"""A thread's checkpoints: one step for each node that ran, and one for each input.

Each step names its parent, as the log's records do. A thread's head is its step with the highest number.
"""

import json
import time
import uuid
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sqlalchemy import bindparam, func, insert, select

from eca.checkpoints.versions import GRAPH_VERSION, upgraded
from eca.core.database import Database
from eca.core.errors import EcaError, NotFound
from eca.core.state import State, Usage
from eca.core.tables import STEP, THREAD

_OF_THREAD = select(STEP).where(STEP.c.thread == bindparam("thread"))
_HEAD = _OF_THREAD.order_by(STEP.c.number.desc()).limit(1)
_LATER = _OF_THREAD.where(STEP.c.number > bindparam("number")).order_by(STEP.c.number)
_NUMBERS = select(STEP.c.key, STEP.c.number).where(STEP.c.key.in_(bindparam("keys", expanding=True)))
_last_number = select(func.max(STEP.c.number)).where(STEP.c.thread == THREAD.c.id).correlate(THREAD).scalar_subquery()
_HEADS = select(STEP).select_from(THREAD).join(STEP, (STEP.c.thread == THREAD.c.id) & (STEP.c.number == _last_number))
_ACTIVE = _HEADS.add_columns(THREAD.c.workspace).where(STEP.c.next.is_not(None) | (STEP.c.at >= bindparam("since")))
_tip = select(STEP.c.key, STEP.c.parent).where(STEP.c.key == bindparam("tip")).cte(recursive=True)
_ancestry = _tip.union_all(select(STEP.c.key, STEP.c.parent).join(_tip, STEP.c.key == _tip.c.parent))
_ANCESTORS = select(STEP).join(_ancestry, STEP.c.key == _ancestry.c.key).order_by(STEP.c.number)


@dataclass
class Step:
    thread: str
    number: int
    parent: int | None
    node: str | None  # None for an input: a task, changed options, a fork or a rewind
    next: str | None  # None once the task has ended
    why: str  # why the graph goes to `next`
    summary: str
    evidence: Sequence[str]
    stored_state: str
    usage: Usage | None = None  # of the model request that the step made
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    at: float = field(default_factory=time.time)
    key: int = 0  # the row's primary key, which `parent` refers to
    seconds: float | None = None  # for how long its node ran

    @cached_property
    def _values(self) -> dict[str, Any]:
        values: dict[str, Any] = json.loads(self.stored_state)
        return values

    @property
    def is_readable(self) -> bool:
        """Whether this version of eca can read the stored state. It cannot if a newer graph version saved it."""
        return bool(self._values["version"] <= GRAPH_VERSION)

    @property
    def is_workflow(self) -> bool:
        """Whether the step is of a workflow, whose stages may have the same names as the agent's nodes."""
        return bool(self._values.get("task", {}).get("workflow"))

    @property
    def agent_node(self) -> str | None:
        return None if self.is_workflow else self.node

    @property
    def agent_next(self) -> str | None:
        return None if self.is_workflow else self.next

    @property
    def state(self) -> State:
        """A new copy of the step's state, which the caller may change."""
        if not self.is_readable:
            raise EcaError(
                f"Thread {self.thread} was saved by graph version {self._values['version']}, and this eca runs "
                f"version {GRAPH_VERSION}. Upgrade eca to continue it."
            )
        return State.model_validate(upgraded(self._values))


class Steps:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, step: Step) -> None:
        columns = ("thread", "number", "parent", "node", "next", "why", "summary", "id", "at", "seconds")
        row = {name: getattr(step, name) for name in columns}
        row |= {"evidence": " ".join(step.evidence), "state": step.stored_state}
        row["usage"] = step.usage and step.usage.model_dump_json(exclude_defaults=True)
        step.key = self._database.add(insert(STEP), row)

    def head(self, thread: str) -> Step:
        return _load(self._database.rows(_HEAD, {"thread": thread})[0])

    def parent_of(self, step: Step) -> Step | None:
        return _load(self._database.rows(select(STEP).where(STEP.c.key == step.parent))[0]) if step.parent else None

    def heads(self, parent: str | None = None) -> dict[str, Step]:
        """The head of every thread, or of those that have this parent."""
        query = _HEADS.where(THREAD.c.parent == parent) if parent else _HEADS
        return {row.thread: _load(row) for row in self._database.rows(query)}

    def active_heads(self, since: float) -> list[tuple[str, Step]]:
        """The workspace and head of each thread that is unfinished, or whose latest step is no older than `since`."""
        return [(row[-1], _load(row[:-1])) for row in self._database.rows(_ACTIVE, {"since": since})]

    def branch(self, tip: Step) -> list[Step]:
        """The steps that led to `tip`, oldest first, ending with `tip`."""
        return [_load(row) for row in self._database.rows(_ANCESTORS, {"tip": tip.key})]

    def all(self, thread: str) -> list[Step]:
        """Every step that a thread can go back to: those from before it was forked, and its own on any branch."""
        return self.after(thread, -1)

    def after(self, thread: str, number: int) -> list[Step]:
        """The steps of `all` whose number is greater than `number`."""
        own = [_load(row) for row in self._database.rows(_LATER, {"thread": thread, "number": number})]
        inherited = self.branch(own[0])[:-1] if own and own[0].number > number + 1 else []
        return [step for step in inherited if step.number > number] + own

    def numbers(self, keys: Collection[int]) -> dict[int, int]:
        """The number of each of these steps, by key."""
        return {row.key: row.number for row in self._database.rows(_NUMBERS, {"keys": list(keys)})}

    def find(self, thread: str, name: str) -> Step:
        """Find a step by its number or its checkpoint id, or raise `NotFound`."""
        steps = self.all(thread)
        for step in steps:
            if name in (str(step.number), step.id):
                return step
        raise NotFound(
            f"Thread {thread} has no step {name}; its last is {steps[-1].number}. `eca history {thread}` lists them."
        )


def _load(row: Sequence[Any]) -> Step:
    key, parent, thread, number, checkpoint_id, node, next_node, why, summary, evidence, usage, at, state, seconds = row
    usage = usage and Usage.model_validate_json(usage)
    cited = evidence.split()
    return Step(
        thread, number, parent, node, next_node, why, summary, cited, state, usage, checkpoint_id, at, key, seconds
    )
