"""The content that every format draws: the compiled graph in reading order and, optionally, a thread's path through it.

The text and SVG formats place the nodes on a diagonal, like stairs. Each node then has its own row for outgoing edges
and its own column for incoming edges. So every edge turns exactly one corner, which it shares with no other edge, and
never crosses a node. Forward edges lie above the diagonal, and backward edges lie below it.
"""

from dataclasses import dataclass
from enum import StrEnum

from langgraph.graph import END, START

from eca.graph.definition import Graph
from eca.graph.drawing.order import reading_order
from eca.graph.drawing.trail import Trail
from eca.graph.machine import compile_graph

WAIT_LABEL = "waits for a person"


class Kind(StrEnum):
    PLAIN = "plain"
    INTERRUPT = "interrupt"
    TERMINAL = "terminal"


@dataclass(frozen=True)
class Box:
    id: str
    place: int  # its position in the reading order
    kind: Kind
    visits: int
    current: bool

    @property
    def name(self) -> str:
        return self.id.strip("_") if self.kind is Kind.TERMINAL else self.id

    @property
    def label(self) -> str:
        return f"{self.name} {count_label(self.visits)}".rstrip()


@dataclass(frozen=True)
class Arrow:
    source: Box
    target: Box
    why: str
    taken: int  # how many times the thread took this edge

    @property
    def is_forward(self) -> bool:
        return self.source.place < self.target.place

    @property
    def label(self) -> str:
        return f"{self.why} {count_label(self.taken)}".rstrip()


@dataclass(frozen=True)
class Diagram:
    boxes: list[Box]
    arrows: list[Arrow]  # by source, and then in the order in which they are tried
    caption: str | None  # None without a thread

    @classmethod
    def of(cls, graph: Graph, trail: Trail | None = None) -> "Diagram":
        compiled = compile_graph(graph, lambda name, state: state).get_graph()
        reasons = _reasons(graph, trail)
        edges = [(edge.source, edge.target) for edge in compiled.edges if (edge.source, edge.target) in reasons]
        # A workflow is drawn in the order of its file.
        order = (
            reading_order(list(compiled.nodes), edges)
            if graph.gates is None
            else [START, *filter(None, graph.edges), END]
        )
        boxes = {node: _box(node, place, graph, trail) for place, node in enumerate(order)}
        edges.sort(key=lambda edge: (boxes[edge[0]].place, list(reasons).index(edge)))
        arrows = [
            Arrow(boxes[source], boxes[target], reasons[source, target], trail.taken[source, target] if trail else 0)
            for source, target in edges
        ]
        return cls(list(boxes.values()), arrows, trail.caption if trail else None)


def count_label(count: int) -> str:
    return f"\N{MULTIPLICATION SIGN}{count}" if count else ""


def _box(node: str, place: int, graph: Graph, trail: Trail | None) -> Box:
    if node in (START, END):
        return Box(node, place, Kind.TERMINAL, visits=0, current=False)
    kind = Kind.INTERRUPT if node in (graph.interrupts if graph.gates is None else graph.gates) else Kind.PLAIN
    return Box(node, place, kind, trail.visits(node) if trail else 0, trail is not None and trail.current == node)


def _reasons(graph: Graph, trail: Trail | None) -> dict[tuple[str, str], str]:
    """Join the reasons of all edges between the same two nodes, because LangGraph keeps only one such edge.

    If the thread went that way, only the reasons for which it did are given.
    """
    reasons: dict[tuple[str, str], list[str]] = {}
    for source, edges in graph.edges.items():
        taken = [edge for edge in edges if trail and (source, edge.why) in trail.reasons]
        targets = {edge.to for edge in taken}
        for edge in edges:
            is_in_path = edge.is_rare and trail and trail.taken[source or START, edge.to or END]
            if edge in taken or (edge.to not in targets and (is_in_path or not edge.is_rare)):
                reasons.setdefault((source or START, edge.to or END), []).append(edge.why)
    return {edge: ", or ".join(whys) for edge, whys in reasons.items()}
