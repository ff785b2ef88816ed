"""Running the compiled graph from a stored state."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import START
from langsmith import tracing_context

from eca.core.state import State, Usage
from eca.graph.build import NODES, build_graph
from eca.nodes.context import RunContext


@dataclass(frozen=True)
class Transition:
    """What one node did."""

    state: State
    summary: str
    evidence: list[str]
    usage: Usage | None


class _Paused(Exception):
    pass


class Machine:
    def __init__(
        self,
        thread: str,
        run: RunContext,
        saver: BaseCheckpointSaver[Any],
        observe: Callable[[Transition], None],
        should_pause: Callable[[], bool] = lambda: False,
    ) -> None:
        self._should_pause = should_pause
        self._run = run
        self._saver = saver
        self._observe = observe
        self._graph = build_graph(self._perform, saver)
        # Our own budgets end a task; LangGraph's would end a long one in the middle.
        self._config: RunnableConfig = {"configurable": {"thread_id": thread}, "recursion_limit": sys.maxsize}

    @property
    def checkpoint(self) -> str | None:
        """The id of the one from which the graph would go on."""
        latest = self._saver.get(self._config)
        return latest["id"] if latest else None

    def seat(self, state: State) -> None:
        """Make `state` the graph's latest checkpoint, as if its node had just run."""
        with tracing_context(enabled=False):
            self._graph.update_state(self._config, {"state": state.stored()}, as_node=state.after or START)

    def go(self) -> None:
        """Run until the task ends, a node waits for a person, or a pause is wanted between two nodes."""
        # A LANGSMITH_TRACING meant for the user's own project must not send their code away.
        with tracing_context(enabled=False), suppress(_Paused):
            for _ in self._graph.stream(None, self._config, stream_mode="updates", durability="sync"):
                pass

    def _perform(self, name: str, state: State) -> None:
        journal = self._run.journal
        assert journal.head == state.head
        if self._should_pause():
            raise _Paused
        self._run.follow(state)
        report = NODES[name](state, self._run)
        written = [record.ref for record in journal.since(state.head + 1)]
        state.after, state.head = name, journal.head
        self._observe(
            Transition(state, report.summary, list(dict.fromkeys([*report.evidence, *written])), report.usage)
        )
