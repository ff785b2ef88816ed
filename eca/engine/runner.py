"""Prepares a thread and runs its graph. A session uses this after it has stored the user's input."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.config.settings import untrusted_warning
from eca.core.errors import EcaError, UsageError
from eca.core.events import Emit, Event, Notice, Started, StepSaved, Stopped, is_from_child
from eca.core.startup import quick_imports
from eca.core.state import State, Status
from eca.core.text import valid_unicode
from eca.engine.args import RunArgs
from eca.engine.breakpoints import Breakpoints
from eca.engine.broadcast import broadcasting
from eca.engine.children.folders import ensure_copy
from eca.engine.notifications import notify
from eca.engine.relocation import Move
from eca.engine.setup import Setup, check_endpoint, resolve_settings, set_up
from eca.engine.status import result_of
from eca.engine.steps import add_step, node_names, uses_model
from eca.engine.time_limit import OutOfTime, TimeLimit
from eca.engine.trace import Trace, check_trace
from eca.processes.environment import command_environment
from eca.processes.jobs import Jobs
from eca.processes.sandbox import check_sandbox
from eca.tools.catalogue import Toolbox
from eca.tools.mcp.pool import Pool
from eca.workspace.copies.copy import Copy

if TYPE_CHECKING:
    from eca.engine.driver import Driver


class Runner:
    def __init__(self, store: Store, thread: str, args: RunArgs, servers: Pool, emit: Emit) -> None:
        self._store, self._id, self._servers, self._emit = store, thread, servers, emit
        self.args = args
        self.has_started = False  # whether the graph has run in this session

    def is_for_workers(self, thread: Thread) -> bool:
        """Whether the thread runs on workers and this process is not one, so that it can only queue the thread."""
        return bool(thread.repository) and not self.args.is_worker

    def set_up(self, thread: Thread, state: State | None, task_agent: str, *, needs_model: bool = True) -> Setup:
        """Resolve the run's setup and check that it can run. If the workspace has moved, check the new folder too."""
        home, workspace = self._store.home, thread.workspace
        if self.args.restore and not (self.args.workspace and state):
            raise UsageError(
                "--restore applies a thread's changes to another folder. Name the thread, and give -C DIR."
            )
        if state and thread.is_child and not thread.repository:
            settings = resolve_settings(home, Path(thread.project), self.args.flags, self._store.options(state).flags)
            ensure_copy(thread, self._store, settings.secret)
        setup = set_up(self._store, thread, state, self.args, task_agent)
        if not (self.has_started or thread.is_child) and (warning := untrusted_warning(home, Path(thread.project))):
            self._emit(Notice(type="warning", text=warning))
        Toolbox(setup.harness, agent=setup.persona)  # built only to report an unknown tool now
        if state and self.args.breakpoints and not self.args.workflow:
            Breakpoints(home, thread).check(self.args.breakpoints, node_names(state, self._store))
        if self.is_for_workers(thread):
            return setup
        if needs_model and (state is None or uses_model(state, self._store)):
            check_endpoint(setup.settings, home)
        if self.args.trace:
            check_trace(self.args.trace)
        if setup.options.sandbox:
            check_sandbox(thread.folder(), home.path)
        if state and not (thread.repository or thread.is_child or self.has_started):
            move = Move(self._store, self._store.steps.head(self._id), Path(workspace), thread.folder())
            is_named = self.args.workspace and (move.new != move.old or not self.args.flags_are_defaults)
            if is_named or move.is_to_fresh_checkout:
                for warning in move.apply(setup.settings.secret, may_restore=self.args.restore):
                    self._emit(Notice(type="warning", text=warning))
        return setup

    def apply_setup(self, setup: Setup, state: State) -> None:
        """Write the setup into the state."""
        setup.write_into(state, self._store)
        if not state.task.briefed or "proof" in self.args.flags:  # a task that is under way keeps its own setting
            state.task.proof = setup.options.proof
        if self.args.flags.get("context_window") and not self.has_started:
            state.windows = {}  # the flag overrides learned sizes: the server may have a larger window now
            self._store.windows.forget(setup.settings.model_at_endpoint)

    def save_setup(self, thread: Thread, head: Step, state: State, setup: Setup, why: str = "Options changed") -> Step:
        """Store the setup, as a new step if the state has changed, and return the thread's latest step.

        The step adds no record to the log, so the journal still finds a call that is in flight.
        """
        self.apply_setup(setup, state)
        self._store.threads.save(thread)
        self.save_breakpoints(thread)
        return head if state == head.state else add_step(self._store, self._id, head, state, why)

    def save_breakpoints(self, thread: Thread) -> None:
        if self.args.breakpoints is not None:
            Breakpoints(self._store.home, thread).set(self.args.breakpoints)

    def drive(self, thread: Thread, setup: Setup, work: Callable[["Driver"], None] | None = None) -> Stopped:
        """Run the graph, or `work` if it is given, and return the result. A thread for workers is only queued."""
        store = self._store
        if self.args.is_input_only:
            return self.result(thread).model_copy(update={"status": Status.QUEUED})
        if self.is_for_workers(thread):
            thread.model, thread.error = setup.settings.model, None
            with store.database.transaction(sync=True):
                store.threads.save(thread)
                store.queue.add(thread.owner)
            return self.result(thread)
        trace = Trace(self.args.trace, store.steps.head(self._id), setup.harness) if self.args.trace else None
        with suppress(KeyboardInterrupt, EcaError, OSError), self.driving(thread, setup, trace) as driver:
            work(driver) if work else driver.drive()
        result = self.result(thread)
        if trace:
            trace.record_event(result)
        return result

    @contextmanager
    def driving(
        self, thread: Thread, setup: Setup, trace: Trace | None = None, *, is_stoppable: bool = True
    ) -> Iterator["Driver"]:
        """Yield a driver for the thread.

        On Ctrl-C the thread's commands are stopped, and on an error its message is stored with the thread. In both
        cases the exception is raised again.
        """
        store, settings = self._store, setup.settings
        thread.model, thread.error = settings.model, None

        failures: list[Exception] = []

        def trace_and_emit(event: Event) -> None:
            """A listener's error is held until the step is stored, so that it cannot cost a reply that is paid for."""
            try:
                if trace and not is_from_child(event):
                    trace.record_event(event)
                if not failures:
                    self._emit(event)
            except Exception as error:
                failures.append(error)
            if failures and isinstance(event, StepSaved | Started):
                raise failures[0]

        # A child in its parent's process is stopped by the parent, when their time is spent.
        budget = None if self.args.stop and thread.is_child else setup.options.max_time
        limit = TimeLimit(budget, store.steps.head(self._id).state.task.seconds) if budget else None
        args = replace(self.args, stop=limit.or_sooner(self.args.stop)) if limit else self.args
        with closing(Jobs(store.home.jobs(self._id), _environment(setup), args.stop)) as jobs:
            try:
                store.threads.save(thread)
                with broadcasting(store.home, self._id, trace_and_emit, is_stoppable=is_stoppable) as emit:
                    if not self.has_started:
                        self.has_started = True
                        emit(Started(thread=self._id, workspace=thread.workspace, model=settings.model))
                    with quick_imports():
                        from eca.engine.driver import Driver
                    driver = Driver(store, thread, setup, jobs, self._servers, emit, trace, args, limit)
                    with closing(driver), limit.counting(self._id, store) if limit else nullcontext():
                        yield driver
            except KeyboardInterrupt:
                jobs.stop_all()
                if limit and limit.expired.is_set():
                    raise OutOfTime from None
                raise
            except (EcaError, OSError) as error:
                remedy = "" if isinstance(error, EcaError) else f". Fix the problem, then run `eca resume {self._id}`."
                thread.error = settings.redact(valid_unicode(f"{error}{remedy}"))
                with suppress(EcaError):  # the database may be what failed
                    store.threads.save(thread)
                raise

    def result(self, thread: Thread) -> Stopped:
        head = self._store.steps.head(self._id)
        result = result_of(thread, head, self._store)
        if not self.is_for_workers(thread):
            for warning in notify(result, thread, head, self._store):
                self._emit(Notice(type="warning", text=warning))
        return result


def _environment(setup: Setup) -> dict[str, str]:
    """The variables of the thread's commands."""
    variables, role = command_environment(setup.settings.secret), setup.options.role
    variables |= role.stage.variables if role and role.stage else {}
    if role and role.item is not None:
        variables["ECA_ITEM"] = role.item
    copy = Copy.of_child(role)
    return variables | (copy.variables(variables) if copy else {})
