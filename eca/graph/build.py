"""The edges and nodes, put together as a LangGraph `StateGraph`."""

from collections.abc import Callable
from typing import Any, TypedDict

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from eca.core.state import State
from eca.graph.agent import EDGES, route
from eca.nodes.approve_tool import approve_tool
from eca.nodes.ask_user import ask_user
from eca.nodes.compact import compact
from eca.nodes.confirm_phase import confirm_phase
from eca.nodes.context import Node
from eca.nodes.finish import finish
from eca.nodes.quality_gate import quality_gate
from eca.nodes.query import query
from eca.nodes.recall import recall
from eca.nodes.record import record
from eca.nodes.recover import recover
from eca.nodes.run_tool import run_tool
from eca.nodes.screen import screen
from eca.nodes.verify import verify

NODES: dict[str, Node] = {
    "recall": recall,
    "plan": query,
    "act": query,
    "screen": screen,
    "approve_tool": approve_tool,
    "confirm_phase": confirm_phase,
    "ask_user": ask_user,
    "run_tool": run_tool,
    "record": record,
    "recover": recover,
    "compact": compact,
    "verify": verify,
    "quality_gate": quality_gate,
    "finish": finish,
}


class Channels(TypedDict):
    """One channel of plain JSON: quick to checkpoint, and readable without our classes."""

    state: str


Graph = CompiledStateGraph[Channels, None, Channels, Channels]


def build_graph(perform: Callable[[str, State], None], saver: BaseCheckpointSaver[Any] | None = None) -> Graph:
    """`perform` runs the named node on a state, which it changes."""

    def node(name: str) -> Any:
        def run(channels: Channels) -> Channels:
            state = State.model_validate_json(channels["state"])
            perform(name, state)
            return {"state": state.stored()}

        return run

    graph = StateGraph(Channels)
    for name in NODES:
        graph.add_node(name, node(name))
    for source, edges in EDGES.items():
        graph.add_conditional_edges(source or START, _router, [edge.to or END for edge in edges])
    return graph.compile(saver)


def _router(channels: Channels) -> str:
    return route(State.model_validate_json(channels["state"])).to or END
