"""The types that define a graph. This module does not import LangGraph, so that read-only commands start quickly."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from eca.core.state import State

if TYPE_CHECKING:
    from eca.nodes.context import Node

Condition = Callable[[State], object]


class Edge(NamedTuple):
    to: str | None  # None ends the run
    why: str
    when: Condition = lambda state: True
    is_rare: bool = False  # a drawing has it only if the thread took it


@dataclass(frozen=True)
class Graph:
    edges: Mapping[str | None, tuple[Edge, ...]]  # keyed by source node; None is the start
    interrupts: frozenset[str]  # the nodes that can wait for a person
    load_nodes: Callable[[], Mapping[str, "Node"]]
    gates: frozenset[str] | None = None  # for a workflow: the stages that always wait

    def route(self, state: State) -> Edge:
        """Return the edge to take: the first one out of the node that ran last whose condition holds."""
        return next(edge for edge in self.edges[state.after] if edge.when(state))
