"""Compiling a graph with LangGraph, and running it."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langsmith import tracing_context

from eca.checkpoints.saver import StepSaver
from eca.checkpoints.steps import Step
from eca.core.errors import UsageError
from eca.core.state import State, Usage
from eca.graph.definition import Graph
from eca.nodes.context import RunContext

CompiledGraph = CompiledStateGraph[State, None, State, State]


def compile_graph(
    graph: Graph, run_node: Callable[[str, State], State], saver: StepSaver | None = None
) -> CompiledGraph:
    def update(name: str, state: State) -> dict[str, Any]:
        return dict(run_node(name, state))

    def next_node(state: State) -> str:
        return graph.route(state).to or END

    builder = StateGraph(State)
    for name, edges in graph.edges.items():
        if name:
            builder.add_node(name, partial(update, name))
        builder.add_conditional_edges(name or START, next_node, [edge.to or END for edge in edges])
    # A task's budgets end it; LangGraph's limit would stop a long one halfway.
    # Each step must be stored before the next node starts, since a resume runs only that one node again.
    return builder.compile(saver).with_config(recursion_limit=sys.maxsize, configurable={"__pregel_durability": "sync"})


@dataclass(frozen=True)
class Transition:
    """What one node did."""

    checkpoint: str
    state: State
    summary: str
    evidence: list[str]
    usage: Usage | None


class Paused(Exception):
    """Raise this before a node to leave the thread at its latest step."""


class Machine:
    """Runs the nodes of a graph for one thread, and passes on what each did when LangGraph saves its checkpoint."""

    def __init__(
        self,
        graph: Graph,
        run: RunContext,
        on_transition: Callable[[Transition], None],
        before_node: Callable[[str], None] = lambda name: None,
    ) -> None:
        self._graph, self._nodes, self._run = graph, graph.load_nodes(), run
        self._on_transition, self._before_node = on_transition, before_node
        self._unsaved: Callable[[str, State], Transition] | None = None

    def run_from(self, step: Step) -> None:
        """Run until the task ends, a node waits for a person, or `before_node` pauses."""
        compiled = compile_graph(self._graph, self.run_node, StepSaver(self._run.store.steps, lambda: step, self.save))
        # A LANGSMITH_TRACING that is meant for the user's own project must not send their code away.
        with tracing_context(enabled=False), suppress(Paused):
            for _ in compiled.stream(None, {"configurable": {"thread_id": step.thread}}, stream_mode="updates"):
                pass

    def run_node(self, name: str, before: State) -> State:
        if self._unsaved:
            raise UsageError('eca stores each step before it starts the next. Leave `durability` as "sync".')
        state, journal = State.model_validate(before.model_dump()), self._run.journal
        assert journal.head == state.head
        self._before_node(name)
        self._run.follow(state)
        report = self._nodes[name](state, self._run)
        evidence = list(dict.fromkeys([*report.evidence, *(each.ref for each in journal.since(state.head + 1))]))
        state.after, state.head = name, journal.head
        self._unsaved = partial(Transition, summary=report.summary, evidence=evidence, usage=report.usage)
        return state

    def save(self, checkpoint: str, state: State) -> None:
        transition, self._unsaved = self._unsaved, None
        if transition:
            self._on_transition(transition(checkpoint, state))
