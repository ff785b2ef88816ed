"""Runs children in their parent's process, each in an OS thread. They start at once, and a kill ends them too."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from operator import methodcaller
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from eca.checkpoints.store import Store
from eca.core.children import SUCCEEDED, Assignment
from eca.core.errors import EcaError
from eca.core.events import ChildProgress, Event, StepSaved, Stopped, ThreadEvent
from eca.core.state import Status, Usage
from eca.core.text import one_line, valid_unicode
from eca.engine.args import RunArgs
from eca.engine.children.creation import Parent
from eca.engine.children.family import Child, Family
from eca.engine.children.folders import release_copies
from eca.nodes.context import RunContext
from eca.tools.mcp.pool import Pool

if TYPE_CHECKING:
    from eca.engine.session import Action

_STOP_SECONDS = 10
_POLL_SECONDS = 0.1
_ANSWER_POLL_SECONDS = 1


def act_on_child(
    store: Store,
    thread: str,
    args: RunArgs,
    action: "Action",
    servers: Pool | None = None,
    emit: Callable[[Event], None] = lambda event: None,
) -> Stopped:
    from eca.engine.session import Session  # which imports this module, by way of the driver

    with store.writing(thread, timeout=5):
        return action(Session(store, thread, args, servers or Pool(), emit))


@dataclass(frozen=True)
class _Ended:
    assignment: Assignment
    error: BaseException | None = None  # one that is no fault of the child's alone, and so stops the parent too


@dataclass
class LocalRun:
    parent: Parent
    family: Family
    usage: Usage  # of the parent's whole task so far
    context: RunContext
    args: RunArgs
    _messages: SimpleQueue[Event | _Ended] = field(default_factory=SimpleQueue)
    _running: dict[str, threading.Thread] = field(default_factory=dict)
    _waiting: dict[str, Assignment] = field(default_factory=dict)
    _statuses: dict[str, Status] = field(default_factory=dict)
    _stop: threading.Event = field(default_factory=threading.Event)
    _is_pausing: bool = False

    def run(self, due: Sequence[Child]) -> None:
        """Return when no child runs and none may start. On Ctrl-C, every child is stopped as by its own Ctrl-C."""
        for child in self.family.children:
            self.usage += child.usage
            self._note(child)
        todo, polled_at = deque(each.assignment for each in due), time.monotonic()
        try:
            while True:
                if self.args.stop and self.args.stop.is_set():
                    raise KeyboardInterrupt
                self._is_pausing = self._is_pausing or self.args.should_pause() or self._is_over_budget()
                while todo and len(self._running) < self.parent.options.jobs and not self._is_pausing:
                    self._start(todo.popleft())
                if not self._running:
                    return
                with suppress(Empty):
                    self._handle(self._messages.get(timeout=_POLL_SECONDS))
                if time.monotonic() - polled_at > _ANSWER_POLL_SECONDS:
                    todo += self._answered()
                    polled_at = time.monotonic()
        finally:
            self._stop.set()
            deadline = time.monotonic() + _STOP_SECONDS
            for worker in self._running.values():
                worker.join(max(0, deadline - time.monotonic()))

    def _is_over_budget(self) -> bool:
        """A stage's thread keeps to its workflow's budget by itself."""
        return self.family.spawn.relation != "stage" and bool(self.parent.options.spent_tokens_or_money(self.usage))

    def _answered(self) -> list[Assignment]:
        """The waiting children that a person has answered from elsewhere."""
        names = [name for name, each in self._waiting.items() if Child.load(each, self.context.store).can_run]
        return [self._waiting.pop(name) for name in names]

    def _start(self, assignment: Assignment) -> None:
        worker = threading.Thread(target=self._work, args=(assignment,), daemon=True)
        self._waiting.pop(assignment.thread, None)
        self._statuses[assignment.thread] = Status.RUNNING
        worker.start()
        self._running[assignment.thread] = worker
        self._report(assignment)

    def _handle(self, message: Event | _Ended) -> None:
        if not isinstance(message, _Ended):
            self.usage += message.usage if isinstance(message, StepSaved) and message.usage else Usage()
            self.context.emit(message)
            return
        del self._running[message.assignment.thread]
        if message.error:
            raise message.error
        self._note(Child.load(message.assignment, self.context.store))
        self._report(message.assignment)

    def _note(self, child: Child) -> None:
        self._statuses[child.assignment.thread] = child.status
        if child.status is Status.WAITING:
            self._waiting[child.assignment.thread] = child.assignment

    def _report(self, assignment: Assignment) -> None:
        counts, relation = Counter(self._statuses.values()), self.family.spawn.relation
        if relation == "stage":  # its workflow reports on it
            return
        done, active = sum(counts[each] for each in SUCCEEDED), counts[Status.RUNNING] + counts[Status.WAITING]
        subject = assignment.item or (assignment.task if relation == "delegate" else "")
        self.context.emit(
            ChildProgress(
                child=assignment.thread,
                relation=relation,
                subject=one_line(subject),
                status=self._statuses[assignment.thread],
                total=len(self._statuses),
                done=done,
                running=counts[Status.RUNNING],
                waiting=counts[Status.WAITING],
                failed=len(self._statuses) - done - active - counts[Status.QUEUED] - counts[Status.INTERRUPTED],
                usage=self.usage,
            )
        )

    def _work(self, assignment: Assignment) -> None:
        error = None
        try:
            with closing(Store(self.context.store.home)) as store, closing(self.context.servers.fresh()) as servers:
                self._run_child(assignment, store, servers)
        except KeyboardInterrupt:
            pass
        except BaseException as failure:
            error = failure
        self._messages.put(_Ended(assignment, error))

    def _run_child(self, assignment: Assignment, store: Store, servers: Pool) -> None:
        name = assignment.thread

        def forward(event: Event) -> None:
            if isinstance(event, ThreadEvent):
                self._messages.put(event.model_copy(update={"thread": event.thread or name}))
            elif isinstance(event, ChildProgress):
                self._messages.put(event)

        thread = self.parent.assign(assignment, self.family.spawn.relation, store)
        has_own_folder = assignment.may_write and not thread.is_stage
        moved = None if has_own_folder or thread.workspace == self.parent.thread.workspace else self.context.workspace
        args = RunArgs(
            self.parent.flags_for(assignment),
            moved,
            should_pause=lambda: self._is_pausing,
            is_worker=self.args.is_worker,
            stop=self._stop,
            is_one_step=self.args.is_one_step and thread.is_stage,
        )
        try:
            act_on_child(store, name, args, methodcaller("resume"), servers, forward)
        except (EcaError, OSError) as error:  # the siblings go on
            store.threads.save(replace(store.threads.get(name), error=valid_unicode(str(error))))
        release_copies([thread], store)
