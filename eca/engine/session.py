"""One process's turn at a thread, for as long as it holds the thread's lock."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from eca.checkpoints.in_flight import InFlight
from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.checkpoints.versions import GRAPH_VERSION
from eca.config.flags import Flags
from eca.core.errors import EcaError, UsageError
from eca.core.events import Emit, Steered, Stopped
from eca.core.records import Decision, Reply, Request, Steering
from eca.core.state import State, Status, Task, Waiting
from eca.core.text import one_line
from eca.engine.args import RunArgs
from eca.engine.repository import Repository
from eca.engine.runner import Runner
from eca.engine.setup import (
    OtherEndpoint,
    Setup,
    check_endpoint,
    check_text,
    check_workspace,
    mentioned_agent,
    refuse_mention,
    resolve_settings,
)
from eca.engine.status import has_just_jumped, how_to_continue, is_only_screened, waiting_at
from eca.engine.steps import add_step
from eca.tools.mcp.pool import Pool

if TYPE_CHECKING:
    from eca.engine.driver import Driver


class Session:
    """Each method checks everything before it stores anything, and stores the user's input before the slow imports."""

    def __init__(self, store: Store, thread: str, args: RunArgs, servers: Pool, emit: Emit) -> None:
        self._store = store
        self._id = thread
        self._emit = emit
        self._runner = Runner(store, thread, args, servers, emit)

    @property
    def _args(self) -> RunArgs:
        return self._runner.args

    def start(self, text: str, queued: Steering | None = None, source: Repository | None = None) -> Stopped:
        """Begin a task: in a new thread, or as a follow-up.

        `queued` is what of the inbox the text stands for. A new thread with a `source` is for workers to run.
        """
        text, store = check_text(text, "task"), self._store
        known = store.threads.find(self._id)
        if source and known:
            raise UsageError(f'There is a thread {self._id}. Follow it up with: eca run "TASK" --thread {self._id}')
        head = store.steps.head(self._id) if known else None
        if head and head.next and not has_just_jumped(head, store):
            ways = "` or `".join(how_to_continue(self._id, waiting_at(head, store)))
            raise UsageError(
                f"Thread {self._id} is in the middle of a task. Continue it with `{ways}`. "
                f"To drop that task for a new one, first run `eca rewind {self._id} --to {head.number}`."
            )
        thread = known or self._new_thread(source)
        before = head.state if head else None
        called_on = mentioned_agent(text, thread, store.home)
        setup = self._runner.set_up(thread, before, called_on)
        request = Request(text=setup.settings.redact(text))
        with store.database.transaction(sync=True):
            if not known:
                thread.title = one_line(request.text)
                store.threads.add(thread)
            store.log.append(before.head if before else None, request)
            store.inbox(self._id).clear(queued)
            task = Task(request=request.id, agent=called_on, first_todo=len(before.todos) + 1 if before else 1)
            task.must_check = bool(self._args.flags.get("verify")) and not (queued or self._args.are_defaults)
            state = before or State(version=GRAPH_VERSION, head=0, options="", harness="", task=task)
            state.after, state.head, state.task = None, request.id, task
            self._runner.adopt(setup, state)
            add_step(store, self._id, head, state, f"Task: {one_line(request.text)}", [request.ref])
        return self._runner.drive(thread, setup)

    def once(self, text: str) -> Stopped:
        """Start the thread with this task or, if that has been done, resume it. It is safe to repeat."""
        if not self._store.threads.find(self._id):
            return self.start(text)
        state, project = self._store.steps.head(self._id).state, Path(self._store.threads.get(self._id).project)
        first = next(each for each in self._store.branch(state).records if isinstance(each, Request))
        settings = resolve_settings(self._store.home, project, self._args.flags, self._store.options(state).flags)
        if first.text != settings.redact(check_text(text, "task")):
            raise UsageError(
                f'Thread {self._id} began with another task: "{one_line(first.text)}". '
                "Name a new thread, or leave out --once to follow this one up."
            )
        return self.resume()

    def results(self, action: "Action") -> Iterator[Stopped]:
        """The action's result. A message that was queued too late for its task then begins the next, and so on.

        After a task that did not succeed the message stays queued, or the next task's result would hide that.
        """
        result = action(self)
        while not self._store.steps.head(self._id).next and (queued := self._store.inbox(self._id).waiting()):
            if self._runner.has_started and result.status in (Status.FAILED, Status.BLOCKED, Status.LIMIT):
                result.warnings.append(f"A message is still queued. Send it with `eca resume {self._id}`.")
                break
            yield result
            self._emit(Steered(text=queued.text))
            result = self.start(queued.text, queued)
        yield result

    def resume(self) -> Stopped:
        """Go on from the last checkpoint. A thread that waits or has finished gives its result again."""
        thread, head = self._store.threads.get(self._id), self._store.steps.head(self._id)
        state = head.state
        ending = state.task.ending if head.next is None else None
        if ending and ending.status is not Status.LIMIT and not self._args.workspace:
            return self._runner.result(thread)
        try:
            setup = self._runner.set_up(thread, state, state.task.agent, needs_model=False)
        except OtherEndpoint:
            if self._args.workspace or not waiting_at(head, self._store):
                raise
            return self._runner.result(thread)
        self._screen_again_if_changed(head, state, setup)
        if ending and ending.status is Status.LIMIT and not setup.options.spent_budget(state.task, setup.harness):
            state.after = state.task.ending = None
        is_unasked = head.next in ("plan", "act") and not InFlight.after(state.head, self._store.log).has(Reply)
        if is_unasked and self._store.inbox(self._id).waiting():
            state.after = None  # back through `recall`, so that the request holds what was queued
        head = self._runner.keep(thread, head, state, setup)
        if head.next is None or waiting_at(head, self._store):
            return self._runner.result(thread)
        if not self._runner.is_for_workers(thread):
            check_endpoint(setup.settings, self._store.home)
        return self._runner.drive(thread, setup)

    def say(self, text: str) -> Stopped:
        """Take the user's words as they fit: a task, an answer, a reason to reject, or a stopped task's new course."""
        thread = self._store.threads.find(self._id)
        head = self._store.steps.head(self._id) if thread else None
        if not (thread and head and head.next) or has_just_jumped(head, self._store):
            return self.start(text)
        refuse_mention(text, thread, self._store.home)
        if waiting := waiting_at(head, self._store):
            return self.answer(text) if waiting.kind == "question" else self.reject(text)
        text, state = check_text(text, "message"), head.state
        setup = self._runner.set_up(thread, state, state.task.agent)
        # What the model was about to do may be the very thing that the user stopped.
        state.task.calls_cancelled = True
        if is_only_screened(head, self._store):
            state.screen_again()
        elif head.next in ("plan", "act"):
            state.after = None
        with self._store.database.transaction(sync=True):
            self._store.inbox(self._id).add(setup.settings.redact(text))
            self._runner.keep(thread, head, state, setup, "The user changed course")
        return self._runner.drive(thread, setup)

    def compact(self) -> Stopped:
        """Put a summary in the place of all that the model has seen."""
        thread, head = self._store.threads.get(self._id), self._store.steps.head(self._id)
        if thread.repository:
            raise UsageError(f"Workers run thread {self._id}, and compact it as it needs.")
        if head.next:
            raise UsageError(f"Thread {self._id} is in the middle of a task. Let that end first.")
        stopped = self._runner.drive(
            thread, self._runner.set_up(thread, head.state, ""), lambda driver: driver.compact()
        )
        if thread.error:
            raise EcaError(thread.error)
        return stopped

    def approve(self, *, always: bool = False) -> Stopped:
        thread, waiting = self._awaited("approve")
        if always and not waiting.rules:
            raise UsageError(f"No rule can cover what thread {self._id} waits for. Approve it without --always.")
        if always and thread.repository:  # this machine's projects are not the workers'
            kept = self._store.options(self._store.steps.head(self._id).state).flags
            allowed = [*(kept | self._args.flags).get("allow", ()), *waiting.rules]
            self._runner.args = replace(self._args, flags=self._args.flags | Flags(allow=allowed))
        elif always:
            project = self._store.home.project(Path(thread.project))
            project.allow += (rule for rule in waiting.rules if rule not in project.allow)
            self._store.home.save(project)
        return self._decide(thread, Decision())

    def reject(self, reason: str = "") -> Stopped:
        thread, _ = self._awaited("reject")
        return self._decide(thread, Decision(approved=False, text=reason.strip() and check_text(reason, "reason")))

    def answer(self, text: str, *, by_position: bool = False) -> Stopped:
        """`by_position` says that the person was shown the options' positions, and may have typed one."""
        thread, waiting = self._awaited("answer")
        text = check_text(text, "answer")
        return self._decide(thread, Decision(text=waiting.chosen(text) if by_position else text))

    def settle(self, decision: Decision) -> Stopped:
        """Answer whatever the thread waits for."""
        waiting = waiting_at(self._store.steps.head(self._id), self._store)
        if waiting and waiting.kind == "question":
            return self.answer(decision.text)
        return self.approve() if decision.approved else self.reject(decision.text)

    @contextmanager
    def open_driver(self) -> Iterator["Driver"]:
        """Get ready as `resume` does, for a caller that runs the graph itself."""
        thread, head = self._store.threads.get(self._id), self._store.steps.head(self._id)
        if self._runner.is_for_workers(thread):
            raise UsageError(f"Workers run thread {self._id}. Continue it with `approve`, `answer` or `resume`.")
        setup = self._runner.set_up(thread, state := head.state, state.task.agent)
        if head.next != "approve_tool":  # that node checks the rules itself
            self._screen_again_if_changed(head, state, setup)
        self._runner.keep(thread, head, state, setup)
        with self._runner.driving(thread, setup, is_stoppable=False) as driver:
            yield driver

    def _screen_again_if_changed(self, head: Step, state: State, setup: Setup) -> None:
        rules = self._store.options(state).rules, self._store.persona(state)
        if is_only_screened(head, self._store) and (setup.options.rules, setup.persona) != rules:
            state.screen_again()

    def _awaited(self, verb: str) -> tuple[Thread, Waiting]:
        thread, head = self._store.threads.get(self._id), self._store.steps.head(self._id)
        if (seen := self._args.at_step) is not None and str(seen) not in (str(head.number), head.id):
            raise UsageError(
                f"Thread {self._id} is at step {head.number} now, not {seen}, so your answer was not used. "
                f"`eca show {self._id}` shows what it waits for."
            )
        self._runner.args = replace(self._args, at_step=None)  # a later question of this session is shown afresh
        waiting = waiting_at(head, self._store)
        if waiting and (waiting.kind == "question") == (verb == "answer"):
            return thread, waiting
        ways = how_to_continue(self._id, waiting) if head.next else [f'eca run "TASK" --thread {self._id}']
        raise UsageError(f"Thread {self._id} has nothing to {verb}. Continue it with `{'` or `'.join(ways)}`.")

    def _decide(self, thread: Thread, decision: Decision) -> Stopped:
        """The answer goes into the journal, where the node finds it. LangGraph's own resume can lose it to a kill."""
        head = self._store.steps.head(self._id)
        setup = self._runner.set_up(thread, head.state, head.state.task.agent)
        decision.text = setup.settings.redact(decision.text)
        with self._store.database.transaction(sync=True):
            self._runner.keep(thread, head, head.state, setup)
            self._store.log.append(head.state.head, decision)
        return self._runner.drive(thread, setup)

    def _new_thread(self, source: Repository | None) -> Thread:
        if source:
            return Thread(self._id, source.url, f"git:{source.url}", "", "", repository=source.url, ref=source.ref)
        folder = str(check_workspace(self._args.workspace or Path(), self._store.home))
        return Thread(self._id, workspace=folder, project=folder, title="", model="")


Action = Callable[[Session], Stopped]
