"""A session: what one process can do with a thread while it holds the thread's lock."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from operator import methodcaller
from pathlib import Path
from typing import TYPE_CHECKING

from eca.checkpoints.in_flight import InFlight
from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.config.flags import Flags
from eca.core.errors import EcaError, UsageError
from eca.core.events import Emit, Steered, Stopped
from eca.core.records import Decision, Reply, Request, Steering
from eca.core.state import State, Status, Waiting
from eca.core.text import join_names, one_line
from eca.engine.args import RunArgs
from eca.engine.children.family import Family
from eca.engine.children.splitting import is_split_alike
from eca.engine.children.stages import open_stage
from eca.engine.new_task import add_task
from eca.engine.repository import Repository
from eca.engine.runner import Runner
from eca.engine.setup import (
    OtherEndpoint,
    Setup,
    check_endpoint,
    check_text,
    refuse_mention,
    resolve_settings,
)
from eca.engine.status import has_just_jumped, how_to_continue, how_to_follow_up, is_only_screened, waiting_at
from eca.engine.steps import own_wait, spent_time, uses_model
from eca.tools.mcp.pool import Pool

if TYPE_CHECKING:
    from eca.engine.driver import Driver


class Session:
    """Starts or continues one thread.

    Each method validates everything before it stores anything, and stores the user's input before the slow imports.
    """

    def __init__(self, store: Store, thread: str, args: RunArgs, servers: Pool, emit: Emit) -> None:
        self._store = store
        self._id = thread
        self._emit = emit
        self._runner = Runner(store, thread, args, servers, emit)

    @property
    def _args(self) -> RunArgs:
        return self._runner.args

    def start(self, text: str, queued: Steering | None = None, source: Repository | None = None) -> Stopped:
        """Start a task, in a new thread or as a follow-up in an existing one.

        If the text came from the inbox, `queued` names the messages to remove from there. A new thread with a `source`
        repository is queued for workers to run.
        """
        thread, setup = add_task(self._id, text, queued, source, self._store, self._runner, self._emit)
        return self._runner.drive(thread, setup)

    def once(self, text: str) -> Stopped:
        """Start the thread with this task, or resume it if it was already started. It is safe to call this again."""
        if not self._store.threads.find(self._id):
            return self.start(text)
        head = self._store.steps.head(self._id)
        state, project = head.state, Path(self._store.threads.get(self._id).project)
        first = next(each for each in self._store.branch(state).records if isinstance(each, Request))
        settings = resolve_settings(self._store.home, project, self._args.flags, self._store.options(state).flags)
        if (first.typed or first.text) != settings.redact(check_text(text, "task")):
            raise UsageError(
                f'Thread {self._id} began with another task: "{one_line(first.text)}". '
                "Name a new thread, or leave out --once to add this task as a follow-up."
            )
        began = self._store.steps.branch(head)[0].state.task
        if not is_split_alike(began.split, self._args, self._store):
            raise UsageError(f"Thread {self._id} began with another list or number of attempts. Name a new thread.")
        if began.workflow or self._args.workflow:
            from eca.engine.workflows import require_same_workflow

            require_same_workflow(began.workflow, self._args, self._id, self._store)
            self._runner.args = replace(self._args, workflow=None)  # the thread keeps its own copy
        return self.resume()

    def results(self, action: "Action") -> Iterator[Stopped]:
        """Run the action and yield its result, then run each message that was queued too late for its task.

        Each such message starts a new task, whose result is yielded too. After a task that did not succeed, the message
        stays queued, because the next task's result would hide the failure.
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
        """Continue from the latest step. A thread that is waiting or finished returns its result again."""
        thread, head = self._store.threads.get(self._id), self._store.steps.head(self._id)
        state = head.state
        ending = state.task.ending if head.next is None else None
        is_retry = self._is_retry(head)
        has_ended = ending and ending.status is not Status.LIMIT
        if has_ended and not (self._args.workspace or self._args.workflow or is_retry):
            return self._runner.result(thread)
        try:
            setup = self._runner.set_up(thread, state, state.task.agent, needs_model=False)
        except OtherEndpoint:
            if self._args.workspace or not waiting_at(head, self._store):
                raise
            return self._runner.result(thread)
        self._screen_again_if_changed(head, state, setup)
        is_adopted = self._adopt_workflow(head, state, thread, setup)
        is_retry |= is_adopted and ending is not None
        is_at_limit = ending and ending.status is Status.LIMIT
        if is_retry or (is_at_limit and not setup.options.spent_budget(state.task, setup.harness)):
            state.after = state.task.ending = None
            if split := state.task.split:
                split.retry, state.task.claim = is_retry, None
            if workflow := state.task.workflow:
                state.task.claim = None
                workflow.visits = {} if is_retry else workflow.visits
        is_at_request = head.agent_next in ("plan", "act")
        is_before_request = is_at_request and not InFlight.after(state.head, self._store.log).has(Reply)
        if is_before_request and self._store.inbox(thread.owner).waiting():
            state.after = None  # go through `recall` again, so that the request includes the queued message
        why = "Adopted a corrected workflow" if is_adopted else "Retry" if is_retry else "Options changed"
        head = self._runner.save_setup(thread, head, state, setup, why)
        if head.next is None or own_wait(head, self._store) or spent_time(state, self._store):
            return self._runner.result(thread)
        if not self._runner.is_for_workers(thread) and uses_model(state, self._store):
            check_endpoint(setup.settings, self._store.home)
        return self._runner.drive(thread, setup)

    def handle_message(self, text: str) -> Stopped:
        """Handle a message from the user according to the thread's state.

        The message becomes a new task, the answer to a question, the reason for a rejection, or new directions for a
        task that was stopped.
        """
        thread = self._store.threads.find(self._id)
        head = self._store.steps.head(self._id) if thread else None
        if not (thread and head and head.next) or self._args.abandon or has_just_jumped(head, self._store):
            return self.start(text)
        refuse_mention(text, thread, self._store.home)
        if waiting := self._wait_to_answer(head):
            return self.answer(text) if waiting.kind == "question" else self.reject(text)
        text, state = check_text(text, "message"), head.state
        if head.is_workflow:
            return self._pass_to_stage(head, text)
        setup = self._runner.set_up(thread, state, state.task.agent)
        # Cancel the pending calls, since they may be exactly what the user wanted to stop.
        state.task.calls_cancelled = True
        if is_only_screened(head, self._store):
            state.screen_again()
        elif head.agent_next in ("plan", "act"):
            state.after = None
        with self._store.database.transaction(sync=True):
            self._store.inbox(thread.owner).add(setup.settings.redact(text))
            self._runner.save_setup(thread, head, state, setup, "The user changed course")
        return self._runner.drive(thread, setup)

    def compact(self) -> Stopped:
        """Replace the model's whole view of the conversation with a summary."""
        thread, head = self._store.threads.get(self._id), self._store.steps.head(self._id)
        if thread.repository:
            raise UsageError(f"Thread {self._id} runs on workers, which compact it when needed.")
        if head.next:
            raise UsageError(f"Thread {self._id} is in the middle of a task. Compact it when the task has ended.")
        setup = self._runner.set_up(thread, head.state, "")
        stopped = self._runner.drive(thread, setup, lambda driver: driver.compact())
        if thread.error:
            raise EcaError(thread.error)
        return stopped

    def approve(self, *, always: bool = False, command: str | None = None) -> Stopped:
        """Approve what the thread waits for. A `command` runs in place of the one that was proposed."""
        if passed_on := self._pass_to_child(methodcaller("approve", always=always, command=command)):
            return passed_on
        thread, waiting = self._require_waiting("approve")
        if command is not None:
            if always:
                raise UsageError("--command does not go with --always.")
            if not waiting.command:
                raise UsageError(f"What {self._id} waits for is not a command. Approve or reject it as it is.")
            from eca.permissions.users_commands import why_refused  # loads a parser

            options = self._store.options(self._store.steps.head(self._id).state)
            if refusal := why_refused(command, Path(thread.workspace), options):
                raise UsageError(f"{refusal} Thread {self._id} still waits.")
        if always and not waiting.rules:
            raise UsageError(f"No rule can cover what thread {self._id} waits for. Approve it without --always.")
        if always and thread.repository:  # workers cannot read this machine's project settings, so use a flag
            stored_flags = self._store.options(self._store.steps.head(self._id).state).flags
            allowed = [*(stored_flags | self._args.flags).get("allow", ()), *waiting.rules]
            self._runner.args = replace(self._args, flags=self._args.flags | Flags(allow=allowed))
        elif always:
            project = self._store.home.project(Path(thread.project))
            project.allow += (rule for rule in waiting.rules if rule not in project.allow)
            self._store.home.save(project)
        return self._decide(thread, Decision(command="" if command is None else check_text(command, "command")))

    def reject(self, reason: str = "") -> Stopped:
        if passed_on := self._pass_to_child(methodcaller("reject", reason)):
            return passed_on
        thread, _ = self._require_waiting("reject")
        return self._decide(thread, Decision(approved=False, text=reason.strip() and check_text(reason, "reason")))

    def answer(self, text: str, *, by_position: bool = False) -> Stopped:
        """Answer the thread's question. With `by_position`, the text may be the number of an option that was shown."""
        if passed_on := self._pass_to_child(methodcaller("answer", text, by_position=by_position)):
            return passed_on
        thread, waiting = self._require_waiting("answer")
        text = check_text(text, "answer")
        return self._decide(thread, Decision(text=waiting.chosen(text) if by_position else text))

    def respond(self, decision: Decision) -> Stopped:
        """Apply a decision to whatever the thread waits for: a question, a call or a phase."""
        waiting = self._wait_to_answer(self._store.steps.head(self._id))
        if waiting and waiting.kind == "question":
            return self.answer(decision.text)
        return self.approve() if decision.approved else self.reject(decision.text)

    @contextmanager
    def open_driver(self) -> Iterator["Driver"]:
        """Prepare the thread as `resume` does, and yield a driver for a caller that runs the graph itself."""
        thread, head = self._store.threads.get(self._id), self._store.steps.head(self._id)
        if self._runner.is_for_workers(thread):
            raise UsageError(f"Thread {self._id} runs on workers. Continue it with `approve`, `answer` or `resume`.")
        state = head.state
        setup = self._runner.set_up(thread, state, state.task.agent)
        if head.agent_next != "approve_tool":  # that node checks the rules itself
            self._screen_again_if_changed(head, state, setup)
        self._runner.save_setup(thread, head, state, setup)
        with self._runner.driving(thread, setup, is_stoppable=False) as driver:
            yield driver

    def choose(self, waiting: Waiting) -> None:
        """Say which of several children's questions the next answer is for."""
        if waiting.thread:
            self._runner.args = replace(self._args, child=waiting.thread, at_step=waiting.step)

    def _adopt_workflow(self, head: Step, state: State, thread: Thread, setup: Setup) -> bool:
        if self._args.workflow is None:
            return False
        from eca.engine.workflows import adopt

        return adopt(head, state, self._args, thread, self._store, setup.settings.secret)

    def _is_retry(self, head: Step) -> bool:
        if self._args.retry and not (head.state.task.split or head.is_workflow):
            raise UsageError(f"--retry is for a workflow, --each or --attempts, and thread {self._id} has none.")
        ending = head.state.task.ending if head.next is None else None
        return bool(self._args.retry and ending and ending.status in (Status.FAILED, Status.LIMIT))

    def _wait_to_answer(self, head: Step) -> Waiting | None:
        child = self._args.child
        return waiting_at(self._store.steps.head(child) if child else head, self._store)

    def _pass_to_child(self, answer: "Action") -> Stopped | None:
        """If the answer is for a child, store it there and run this thread on, which then runs the child."""
        thread = self._store.threads.get(self._id)
        family, args = Family.at(self._store.steps.head(thread.id), self._store), self._args
        asking = [args.child] if args.child else [each.thread for each in family.waits] if family else []
        if len(asking) > 1:
            raise UsageError(
                f"{len(asking)} children of {self._id} are waiting. Name one: {join_names(list(filter(None, asking)))}."
            )
        if not (asking and (child := asking[0])):
            return None
        return self._act_on_child(child, answer)

    def _pass_to_stage(self, head: Step, text: str) -> Stopped:
        """Give new directions to the stage that is under way. A command or a reviewer could not follow them."""
        stage = open_stage(head, self._store)
        if not (stage and stage.may_write and not stage.split and self._store.steps.head(stage.thread).next):
            raise UsageError(
                f"The workflow is at `{head.next}`, which takes no message. Continue it with `eca resume {self._id}`. "
                f'To drop it for a new task, run `eca run "TASK" --thread {self._id} --abandon`.'
            )
        return self._act_on_child(stage.thread, methodcaller("handle_message", text), is_answer=False)

    def _act_on_child(self, child: str, action: "Action", *, is_answer: bool = True) -> Stopped:
        thread, args = self._store.threads.get(self._id), self._args
        moved = args.workspace if self._store.threads.get(child).is_stage and not thread.repository else None
        if moved:  # the new folder is checked before the answer is stored
            state = self._store.steps.head(self._id).state
            self._runner.set_up(thread, state, state.task.agent)
        at_step = args.at_step if is_answer else None
        for_child = RunArgs(args.endpoint_flags, moved, at_step=at_step, is_input_only=not thread.repository)
        with self._store.writing(child):
            action(Session(self._store, child, for_child, Pool(), self._emit))
        self._runner.args = replace(args, child=None, at_step=None)
        return self._runner.result(thread) if thread.repository and not args.flags else self.resume()

    def _screen_again_if_changed(self, head: Step, state: State, setup: Setup) -> None:
        """Send a screened call back to `screen` if the rules or the agent have changed since."""
        rules = self._store.options(state).rules, self._store.active_agent(state)
        if is_only_screened(head, self._store) and (setup.options.rules, setup.persona) != rules:
            state.screen_again()

    def _require_waiting(self, verb: str) -> tuple[Thread, Waiting]:
        """Return the thread and what it waits for. Raises `UsageError` if `verb` is not a valid response to that."""
        thread, head = self._store.threads.get(self._id), self._store.steps.head(self._id)
        if (seen := self._args.at_step) is not None and str(seen) not in (str(head.number), head.id):
            raise UsageError(
                f"Thread {self._id} is at step {head.number} now, not {seen}, so your answer was not used. "
                f"`eca show {self._id}` shows what it waits for."
            )
        self._runner.args = replace(self._args, at_step=None)  # it does not apply to this session's later questions
        waiting = waiting_at(head, self._store)
        if waiting and (waiting.kind == "question") == (verb == "answer"):
            return thread, waiting
        commands = how_to_continue(self._id, waiting) if head.next else how_to_follow_up(self._id, head.state.task)
        raise UsageError(f"Thread {self._id} has nothing to {verb}. Continue it with `{'` or `'.join(commands)}`.")

    def _decide(self, thread: Thread, decision: Decision) -> Stopped:
        """Write the decision to the journal, where the waiting node finds it, and run the thread.

        LangGraph's own `Command(resume=...)` is not used, because a kill can lose its value.
        """
        head = self._store.steps.head(self._id)
        setup = self._runner.set_up(thread, head.state, head.state.task.agent)
        decision.text, decision.command = map(setup.settings.redact, (decision.text, decision.command))
        with self._store.database.transaction(sync=True):
            self._runner.save_setup(thread, head, head.state, setup)
            self._store.log.append(head.state.head, decision)
        return self._runner.drive(thread, setup)


Action = Callable[[Session], Stopped]
