"""Wiring a thread to the graph. Importing this loads LangGraph and the model client, which takes over a second."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from eca.checkpoints.journal import Journal
from eca.checkpoints.saver import open_saver
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.config.settings import DEMO
from eca.core.entry_points import load_entry_point
from eca.core.errors import EcaError
from eca.core.events import Emit, Notice, StepSaved
from eca.engine.setup import Setup
from eca.engine.steps import add_step
from eca.engine.trace import Trace
from eca.graph.machine import Machine, Transition
from eca.memory.memory import Memory
from eca.models.client import Client
from eca.nodes.compact import compact_all
from eca.nodes.context import RunContext
from eca.nodes.effects.background import stop_background
from eca.processes.jobs import Jobs
from eca.tools.mcp.pool import Pool
from eca.workspace.snapshots import Snapshots


class Driver:
    def __init__(
        self, store: Store, thread: Thread, setup: Setup, jobs: Jobs, servers: Pool, emit: Emit, trace: Trace | None
    ) -> None:
        self._store, self._trace = store, trace
        self._head = head = store.steps.head(thread.id)
        self._emit = emit
        self._unsaved: Transition | None = None
        journal = Journal(store.log, head.state.head)
        is_demo = setup.settings.model == DEMO
        model = (
            load_entry_point("planner")(setup.settings.target, emit)
            if is_demo
            else Client(setup.settings, setup.harness.recovery, emit)
        )
        self._run = RunContext(
            options=setup.options,
            harness=setup.harness,
            settings=setup.settings,
            store=store,
            journal=journal,
            snapshots=Snapshots.for_branch(store, journal, Path(setup.options.workspace), setup.settings.secret),
            jobs=jobs,
            memory=Memory(store.database, thread.project, Path(thread.workspace), thread.id, setup.settings.embedder),
            inbox=store.inbox(thread.id),
            servers=servers,
            thread=thread,
            ask=model.ask,
            emit=emit,
        )

    def drive(self, should_pause: Callable[[], bool]) -> None:
        saver = open_saver(self._store.database, self._saving)
        with _watching(self._run.workspace, self._head.thread) as check_workspace:

            def before_node() -> bool:
                check_workspace()
                return should_pause()

            machine = Machine(self._head.thread, self._run, saver, self._observe, before_node)
            if machine.checkpoint != self._head.id:
                machine.seat(self._head.state)
            if self._trace:
                self._trace.begin()
            try:
                machine.go()
            except KeyboardInterrupt:
                stop_background(self._run)
                raise
        self._run.snapshots.save_cache()

    def compact(self) -> None:
        head, state = self._head, self._head.state
        self._run.follow(state)
        report = compact_all(state, self._run)
        state.head = self._run.journal.head
        add_step(self._store, head.thread, head, state, report.summary, report.evidence, usage=report.usage)
        self._emit(Notice(text=f"{report.summary}."))

    def _observe(self, transition: Transition) -> None:
        self._unsaved = transition

    @contextmanager
    def _saving(self, checkpoint: str) -> Iterator[None]:
        """Around each write of a checkpoint, so that it and its step commit together or not at all."""
        made, self._unsaved = self._unsaved, None
        head = self._head
        with self._store.database.transaction():
            if made:
                head = add_step(
                    self._store,
                    head.thread,
                    head,
                    made.state,
                    made.summary,
                    made.evidence,
                    checkpoint=checkpoint,
                    usage=made.usage,
                )
            yield
        self._head = head
        if made and self._trace:
            self._trace.step(head, self._run.journal)
        if made:
            self._emit(StepSaved(step=head.number, node=head.node, summary=head.summary, usage=head.usage))


@contextmanager
def _watching(workspace: Path, thread: str) -> Iterator[Callable[[], None]]:
    """Gives a function that raises once the folder has been removed or replaced."""
    descriptor = os.open(workspace, os.O_RDONLY)  # while it is open, no new folder can take its inode

    def check() -> None:
        if not (workspace.is_dir() and os.path.samestat(os.fstat(descriptor), workspace.stat())):
            raise EcaError(
                f"The workspace {workspace} was removed or replaced while the thread ran. To go on in another folder, "
                f"run `eca resume {thread} -C DIR`, with --restore if that lacks the thread's changes."
            )

    try:
        yield check
    finally:
        os.close(descriptor)
