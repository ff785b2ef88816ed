"""Threads as a debugger shows them: a list without child threads, and one thread with what can be done with it."""

from collections.abc import Iterator
from typing import NamedTuple

from pydantic import BaseModel

from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.core.records import Steering
from eca.core.state import Status
from eca.engine.breakpoints import Breakpoints
from eca.engine.children.family import Family, waiting_root
from eca.engine.children.stages import open_stage
from eca.engine.status import breakpoint_message, status_of
from eca.engine.views.threads import Details, Listing
from eca.processes.named import Process, Processes


class ThreadRow(Listing):
    project: str


class ChildRow(BaseModel):
    thread: str
    relation: str | None
    title: str  # its item, its stage or its task
    status: Status
    step: int | None  # None until its parent starts it
    next: str | None


class LiveThread(Details):
    runner: str  # the thread to stop or resume: the parent that waits for this one, or else this one
    awaited: list[ChildRow]  # the children that it waits for now
    other_children: list[ChildRow]  # the rest, apart from those in `attempts` and `items`
    open_stage: str | None  # the thread of the stage that is under way
    stopped_at: str | None  # a sentence, if it stands at a breakpoint
    can_break: bool
    can_retry: bool
    processes: list[tuple[str, str]]  # the name and command of each background process

    @classmethod
    def load(cls, name: str, store: Store) -> "LiveThread":
        thread = store.threads.get(name)
        head = store.steps.head(thread.id)
        details, stage = Details.at(thread, head, store), open_stage(head, store)
        awaited = list(_awaited(head, store))
        listed = {each.thread for rows in (awaited, details.attempts, details.items) for each in rows}
        has_parts = bool(details.attempts or details.items or details.workflow)
        is_stopped = details.status is Status.INTERRUPTED
        return cls(
            **dict(details),
            runner=waiting_root(thread, store) or thread.id,
            awaited=awaited,
            other_children=_child_rows(thread, set(details.children) - listed, store),
            open_stage=stage.thread if stage else None,
            stopped_at=breakpoint_message(thread, head, store) if is_stopped else None,
            can_break=not thread.works_alone,
            can_retry=has_parts and not thread.is_child and details.status is Status.FAILED,
            processes=[(each.name, each.command) for each in _processes(thread, store).running()],
        )


class Fingerprint(NamedTuple):
    """What changes when a thread's `LiveThread` does. It is quicker to load."""

    listing: Listing
    queued: Steering | None
    breakpoints: list[str]
    awaited: list[ChildRow]
    processes: list[Process]

    @classmethod
    def load(cls, name: str, store: Store) -> "Fingerprint":
        thread = store.threads.get(name)
        head = store.steps.head(thread.id)
        return cls(
            Listing.of(thread, head, store),
            store.inbox(thread.id).waiting(),
            Breakpoints(store.home, thread).nodes,
            list(_awaited(head, store)),
            _processes(thread, store).running(),
        )


def thread_rows(store: Store) -> list[ThreadRow]:
    """Every thread but the children, which a batch has by the thousand."""
    heads = store.steps.heads()
    return [
        ThreadRow(**dict(Listing.of(thread, heads[thread.id], store)), project=thread.project)
        for thread in store.threads.all()
        if thread.id in heads and not thread.is_child
    ]


def _awaited(head: Step, store: Store) -> Iterator[ChildRow]:
    if not (family := Family.at(head, store)):
        return
    for child in family.children:
        given, is_running = child.assignment, child.thread and child.can_run and store.is_in_use(child.thread.id)
        yield ChildRow(
            thread=given.thread,
            relation=family.spawn.relation,
            title=child.thread.title if child.thread else given.item or given.task,
            status=Status.RUNNING if is_running else child.status,
            step=child.head.number if child.head else None,
            next=child.head.next if child.head else None,
        )


def _child_rows(parent: Thread, names: set[str], store: Store) -> list[ChildRow]:
    if not names:
        return []
    heads = store.steps.heads(parent.id)
    return [
        ChildRow(
            thread=each.id,
            relation=each.relation,
            title=each.title,
            status=status_of(each, head, store),
            step=head.number,
            next=head.next,
        )
        for each in store.threads.children(parent.id)
        if each.id in names and (head := heads.get(each.id))
    ]


def _processes(thread: Thread, store: Store) -> Processes:
    return Processes(store.home.processes(thread.owner), {})
