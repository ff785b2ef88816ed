"""The children that a parent is waiting for, as they are stored now. Read-only commands use this too."""

from dataclasses import dataclass
from typing import Self

from eca.checkpoints.in_flight import InFlight
from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.core.children import Assignment, ChildReports, Spawn
from eca.core.state import Status, Usage, Waiting
from eca.engine.steps import graph_of, own_wait, spent_time
from eca.processes.jobs import Jobs


@dataclass(frozen=True)
class Child:
    assignment: Assignment
    thread: Thread | None  # None until it has been given the assignment
    head: Step | None
    waits: list[Waiting]  # its own, or those of its children once none of them can run on
    usage: Usage
    is_out_of_time: bool = False

    @property
    def status(self) -> Status:
        """`interrupted` covers every child that could run on."""
        if not (self.thread and self.head):
            return Status.QUEUED
        if self.head.next is None and (ending := self.head.state.task.ending):
            return ending.status
        if self.thread.error or self.waits:
            return Status.ERROR if self.thread.error else Status.WAITING
        return Status.LIMIT if self.is_out_of_time else Status.INTERRUPTED

    @property
    def can_run(self) -> bool:
        return self.status in (Status.QUEUED, Status.INTERRUPTED)

    @classmethod
    def of(cls, assignment: Assignment, thread: Thread | None, head: Step | None, store: Store) -> Self:
        state = head.state if head else None
        if not (thread and head and state) or state.head <= assignment.after:
            return cls(assignment, None, None, [], state.task.usage if state else Usage())
        if thread.is_stage and (family := Family.at(head, store)):
            waits = [] if family.can_run else family.waits
            return cls(assignment, thread, head, waits, family.usage_with_parent(head, store))
        waits = [own.model_copy(update={"thread": thread.id})] if (own := own_wait(head, store)) else []
        return cls(assignment, thread, head, waits, state.task.usage, bool(spent_time(state, store)))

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
        asking = (each for each in self.children if each.status is Status.WAITING)
        return [one for each in sorted(asking, key=lambda each: each.head.at if each.head else 0) for one in each.waits]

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


def waiting_root(thread: Thread | None, store: Store) -> str | None:
    """The thread that runs this one: its waiting parent or, if that is a stage, the stage's workflow."""
    parent = waiting_parent(thread, store)
    return parent and store.threads.get(parent).owner


def stop_children(head: Step, store: Store) -> None:
    """Stop the commands that a killed parent's children left running."""
    spawn = open_spawn(head, store)
    for child in spawn.children if spawn else ():
        Jobs(store.home.jobs(child.thread), {}).stop_all()
        if child.stage and store.threads.find(child.thread):
            stop_children(store.steps.head(child.thread), store)
