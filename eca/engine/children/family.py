"""The children that a parent is waiting for, as they are stored now. Read-only commands use this too."""

from dataclasses import dataclass
from typing import Self

from eca.checkpoints.in_flight import InFlight
from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.core.children import Assignment, ChildReports, Spawn
from eca.core.state import Status, Usage, Waiting
from eca.engine.steps import graph_of, own_wait
from eca.processes.jobs import Jobs


@dataclass(frozen=True)
class Child:
    assignment: Assignment
    thread: Thread | None  # None until it is first run
    head: Step | None
    waiting: Waiting | None

    @property
    def status(self) -> Status:
        """`interrupted` covers every child that could run on."""
        if not (self.thread and self.head):
            return Status.QUEUED
        if self.head.next is None and (ending := self.head.state.task.ending):
            return ending.status
        return Status.ERROR if self.thread.error else Status.WAITING if self.waiting else Status.INTERRUPTED

    @property
    def can_run(self) -> bool:
        return self.status in (Status.QUEUED, Status.INTERRUPTED)

    @property
    def usage(self) -> Usage:
        return self.head.state.task.usage if self.head else Usage()

    @classmethod
    def of(cls, assignment: Assignment, thread: Thread | None, head: Step | None, store: Store) -> Self:
        waiting = own_wait(head, store) if head else None
        return cls(assignment, thread, head, waiting and waiting.model_copy(update={"thread": assignment.thread}))

    @classmethod
    def load(cls, assignment: Assignment, store: Store) -> Self:
        thread = store.threads.find(assignment.thread)
        return cls.of(assignment, thread, store.steps.head(thread.id) if thread else None, store)


@dataclass(frozen=True)
class Family:
    spawn: Spawn
    children: list[Child]

    @classmethod
    def of(cls, parent: str, spawn: Spawn, store: Store) -> Self:
        threads, heads = {each.id: each for each in store.threads.children(parent)}, store.steps.heads(parent)
        found = ((each, heads.get(each.thread)) for each in spawn.children)
        return cls(
            spawn, [Child.of(each, threads.get(each.thread) if head else None, head, store) for each, head in found]
        )

    @classmethod
    def at(cls, step: Step, store: Store) -> Self | None:
        """The children that a thread waits for after this step, if it has started any."""
        spawn = open_spawn(step, store)
        return cls.of(step.thread, spawn, store) if spawn else None

    @property
    def can_run(self) -> bool:
        return any(each.can_run for each in self.children)

    @property
    def waits(self) -> list[Waiting]:
        """What the children ask a person, the oldest first."""
        asking = [(each.head.at, each.waiting) for each in self.children if each.head and each.status is Status.WAITING]
        return [waiting for _, waiting in sorted(asking, key=lambda pair: pair[0]) if waiting]

    def usage_with_parent(self, head: Step, store: Store) -> Usage:
        return sum((each.usage for each in self.children), self.usage_of_others(head, store))

    def usage_of_others(self, head: Step, store: Store) -> Usage:
        """What the parent's task has spent apart from these children."""
        state = head.state
        return store.branch(state).usage(state.task.request, without={each.thread for each in self.spawn.children})


def open_spawn(step: Step, store: Store) -> Spawn | None:
    """The `Spawn` after this step, unless its children have reported."""
    if not (step.next and step.is_readable and step.next in graph_of(state := step.state, store).interrupts):
        return None
    in_flight = InFlight.after(state.head, store.log)
    return None if in_flight.has(ChildReports) else next((x for x in in_flight.records if isinstance(x, Spawn)), None)


def waiting_parent(thread: Thread | None, store: Store) -> str | None:
    """The thread's parent, if that is waiting for it."""
    if not (thread and thread.parent and thread.is_child):
        return None
    spawn = open_spawn(store.steps.head(thread.parent), store)
    return thread.parent if spawn and any(each.thread == thread.id for each in spawn.children) else None


def stop_children(head: Step, store: Store) -> None:
    """Stop the commands that a killed parent's children left running."""
    spawn = open_spawn(head, store)
    for child in spawn.children if spawn else ():
        Jobs(store.home.jobs(child.thread), {}).stop_all()
