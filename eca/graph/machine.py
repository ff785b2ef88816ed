"""Compiles a graph with LangGraph, and runs it."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command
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
    """Build the LangGraph graph. Every node calls `run_node` with its own name."""

    def next_node(state: State) -> str:
        return graph.route(state).to or END

    def update(name: str, state: State) -> Command[str]:
        after = run_node(name, state)
        changed = {field: value for field, value in after if value != getattr(state, field)}
        return Command(update=changed, goto=next_node(after))

    builder = StateGraph(State)
    for name, edges in graph.edges.items():
        targets = [edge.to or END for edge in edges]
        if name:
            builder.add_node(name, partial(update, name), destinations=tuple(targets))
        else:
            builder.add_conditional_edges(START, next_node, targets)
    # No recursion limit: a task is limited by its budgets, and LangGraph's limit would stop a long task halfway.
    # Sync durability: each step must be stored before the next node starts, since a resume reruns only one node.
    return builder.compile(saver).with_config(recursion_limit=sys.maxsize, configurable={"__pregel_durability": "sync"})


@dataclass(frozen=True)
class Transition:
    """What one node did: the state that it left, and its report."""

    checkpoint: str
    state: State
    summary: str
    evidence: list[str]
    usage: Usage | None


class Paused(Exception):
    """Raised by `before_node` to stop the run and leave the thread at its latest step."""


class Machine:
    """Runs a graph's nodes for one thread, and calls `on_transition` when LangGraph saves a node's checkpoint."""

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
        # The user may have set LANGSMITH_TRACING for their own project. It must not make eca upload their code.
        with tracing_context(enabled=False), suppress(Paused):
            for _ in compiled.stream(None, {"configurable": {"thread_id": step.thread}}, stream_mode="updates"):
                pass

    def run_node(self, name: str, before: State) -> State:
        """Run one node on a copy of the state. Its report is held until `save` is called."""
        if self._unsaved:
            raise UsageError('eca stores each step before it starts the next. Leave `durability` as "sync".')
        state, journal = State.model_validate(before.model_dump()), self._run.journal
        assert journal.head == state.head
        self._before_node(name)
        self._run.sync_toolbox(state)
        report = self._nodes[name](state, self._run)
        evidence = list(dict.fromkeys([*report.evidence, *(each.ref for each in journal.since(state.head + 1))]))
        state.after, state.head = name, journal.head
        self._unsaved = partial(Transition, summary=report.summary, evidence=evidence, usage=report.usage)
        return state

    def save(self, checkpoint: str, state: State) -> None:
        """Pass the latest node's transition to `on_transition`. LangGraph's saver calls this for each checkpoint."""
        transition, self._unsaved = self._unsaved, None
        if transition:
            self._on_transition(transition(checkpoint, state))
