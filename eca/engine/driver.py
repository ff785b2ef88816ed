"""Connects a thread to its graph. Importing this loads LangGraph and the model client, which takes over a second."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from eca.checkpoints.journal import Journal
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.config.settings import DEMO
from eca.core.entry_points import load_entry_point
from eca.core.errors import EcaError
from eca.core.events import Emit, Notice, StepSaved
from eca.core.faults import fault_point
from eca.core.records import Reply
from eca.engine.args import RunArgs
from eca.engine.breakpoints import Breakpoints
from eca.engine.children.runner import Children
from eca.engine.setup import Setup
from eca.engine.steps import add_step, graph_of
from eca.engine.time_limit import TimeLimit
from eca.engine.trace import Trace
from eca.graph.machine import Machine, Paused, Transition
from eca.memory.memory import Memory
from eca.models.client import Client, wire_options
from eca.models.messages import ModelRequest
from eca.nodes.compact import compact_all
from eca.nodes.context import RunContext
from eca.nodes.effects.background import stop_background
from eca.processes.jobs import Jobs
from eca.tools.mcp.pool import Pool
from eca.workspace.snapshots import Snapshots


class Driver:
    """Builds the nodes' `RunContext`, runs the graph, and stores a step for each node that runs."""

    def __init__(
        self,
        store: Store,
        thread: Thread,
        setup: Setup,
        jobs: Jobs,
        servers: Pool,
        emit: Emit,
        trace: Trace | None,
        args: RunArgs,
        limit: TimeLimit | None,
    ) -> None:
        self._limit, self._open = limit, ExitStack()
        self._store, self._emit, self._trace, self._args = store, emit, trace, args
        self.head = store.steps.head(thread.id)
        self._breakpoints, self._node_began = Breakpoints(store.home, thread), 0.0
        state, settings = self.head.state, setup.settings
        journal = Journal(store.log, state.head)
        if settings.model == DEMO:
            model = load_entry_point("planner")(settings.target, emit)
        else:
            last = next((each for each in journal.latest(Reply) if each.target == settings.target), None)
            options = wire_options(settings, setup.options.window(state), store.blobs.get)
            client = Client(settings, setup.harness.recovery, emit, options, last.quirks if last else (), args.stop)
            model = self._open.enter_context(closing(client))
        self._run = RunContext(
            options=setup.options,
            harness=setup.harness,
            settings=settings,
            store=store,
            journal=journal,
            snapshots=Snapshots.for_branch(store, journal, Path(setup.options.workspace), settings.secret),
            jobs=jobs,
            memory=Memory(
                store.database,
                thread.project,
                Path(thread.workspace),
                thread.id,
                settings.embedder,
                is_private=thread.is_child,
            ),
            inbox=store.inbox(thread.id if setup.options.gives_verdict else thread.owner),
            servers=servers,
            thread=thread,
            ask=partial(_ask_unless_stopped, model.ask, args.stop) if args.stop else model.ask,
            emit=emit,
            children=Children(store, args, lambda: self._run),
        )
        if thread.is_stage:
            self._run.snapshots.cover_edits(store.branch(store.steps.head(thread.owner).state))
        self.machine = Machine(graph_of(state, store), self._run, self._store_step, self._before_node)
        # Keep the folder open, so that a replacement cannot reuse its inode and go unnoticed.
        self._workspace_fd = os.open(self._run.workspace, os.O_RDONLY)

    def close(self) -> None:
        os.close(self._workspace_fd)
        self._open.close()

    def drive(self) -> None:
        if self._trace:
            self._trace.start_node_clock()
        try:
            self.machine.run_from(self.head)
        except KeyboardInterrupt:
            stop_background(self._run)
            raise
        if not self._run.copy:  # no later run would use the cache of a child's copy
            self._run.snapshots.save_cache()

    def compact(self) -> None:
        head, state = self.head, self.head.state
        self._run.sync_toolbox(state)
        report = compact_all(state, self._run)
        state.head = self._run.journal.head
        add_step(self._store, head.thread, head, state, report.summary, report.evidence, usage=report.usage)
        self._emit(Notice(text=f"{report.summary}."))

    def _before_node(self, name: str) -> None:
        workspace = self._run.workspace
        if not (workspace.is_dir() and os.path.samestat(os.fstat(self._workspace_fd), workspace.stat())):
            raise EcaError(
                f"The workspace {workspace} was removed or replaced while the thread ran. To continue in another "
                f"folder, run `eca resume {self.head.thread} -C DIR`. Add --restore if DIR lacks the thread's changes."
            )
        if self._args.stop and self._args.stop.is_set():
            raise KeyboardInterrupt
        if self._args.is_one_step and self._node_began:
            self._breakpoints.pass_once(self.head)
            raise Paused
        if (self._breakpoints.stops(self.head) and not self._args.is_one_step) or self._args.should_pause():
            raise Paused
        self._node_began = time.monotonic()

    def _store_step(self, transition: Transition) -> None:
        fault_point("checkpoint.before")
        if self._limit:
            transition.state.task.seconds = self._limit.seconds
        self.head = head = add_step(
            self._store,
            self.head.thread,
            self.head,
            transition.state,
            transition.summary,
            transition.evidence,
            checkpoint=transition.checkpoint,
            usage=transition.usage,
            seconds=round(time.monotonic() - self._node_began, 3),
        )
        fault_point("checkpoint.after")
        if self._trace:
            self._trace.record_step(head, self._run.journal)
        self._emit(StepSaved(step=head.number, node=head.node, summary=head.summary, usage=head.usage))


def _ask_unless_stopped(ask: Callable[[ModelRequest], Reply], stop: threading.Event, request: ModelRequest) -> Reply:
    """A blocked read cannot be interrupted from another OS thread, so a stop abandons the request instead."""
    reply = Future[Reply]()

    def work() -> None:
        try:
            reply.set_result(ask(request))
        except BaseException as error:
            reply.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    while not wait([reply], timeout=0.1).done:
        if stop.is_set():
            raise KeyboardInterrupt
    return reply.result()
