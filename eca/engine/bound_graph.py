"""A thread's compiled graph, for a program that reads or runs it through LangGraph's own methods."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack

from langgraph.checkpoint.base import PendingWrite
from langgraph.types import Interrupt
from langsmith import tracing_context

from eca.checkpoints.saver import StepSaver
from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.core.errors import EcaError
from eca.core.state import State
from eca.engine.driver import Driver
from eca.engine.session import Session
from eca.engine.status import waiting_at
from eca.engine.steps import graph_of
from eca.graph.machine import compile_graph


class BoundGraph:
    """Binds a compiled graph to one thread. Reading takes no lock; a run locks the thread from its first node on.

    The lock is released when the run stops.
    """

    def __init__(self, store: Store, thread: str, open_session: Callable[[], AbstractContextManager[Session]]) -> None:
        self._store, self._thread, self._open_session = store, thread, open_session
        self._running = ExitStack()
        self._driver: Driver | None = None
        graph = graph_of(self._head().state, store)
        self._without_interrupts = compile_graph(graph, self._run_node, StepSaver(store.steps, self._head, self._save))
        saver = StepSaver(store.steps, self._head, self._save, self._interrupts)
        self.compiled = compile_graph(graph, self._run_node, saver).with_config(configurable={"thread_id": thread})

    def close(self) -> None:
        self._driver = None
        self._running.close()

    def _head(self) -> Step:
        return self._store.steps.head(self._thread)

    def _interrupts(self, step: Step) -> list[PendingWrite]:
        """Build the interrupt that LangGraph would have stored for a waiting step, keyed by the next task's id."""
        if not (waiting := waiting_at(step, self._store)):
            return []
        config = {"thread_id": self._thread, "checkpoint_id": step.id}
        (task,) = self._without_interrupts.get_state({"configurable": config}).tasks
        return [(task.id, "__interrupt__", [Interrupt.from_ns(waiting.as_interrupt(), f"{task.name}:{task.id}")])]

    def _run_node(self, name: str, state: State) -> State:
        try:
            driver = self._driver = self._driver or self._open_driver(name, state)
            with tracing_context(enabled=False):
                return driver.machine.run_node(name, driver.head.state)
        except BaseException:  # including LangGraph's interrupt
            self._driver = None
            with self._running:  # the session sees the exception as it closes
                raise

    def _open_driver(self, name: str, state: State) -> Driver:
        session = self._running.enter_context(self._open_session())
        if self._head().state != state:
            raise EcaError(f"Thread {self._thread} is at another step now. To go back, use `eca.fork` or `eca.rewind`.")
        driver = self._running.enter_context(session.open_driver())
        if driver.head.next != name:
            raise EcaError(f"The settings of thread {self._thread} have changed its next step. Invoke the graph again.")
        return driver

    def _save(self, checkpoint: str, state: State) -> None:
        if driver := self._driver:
            driver.machine.save(checkpoint, state)
            if driver.head.next is None:
                self.close()
