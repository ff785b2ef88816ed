"""What every format shows: the compiled graph in reading order, with a thread's trail if there is one.

The text and the SVG set the nodes on a diagonal, like stairs. Each node then has a row for the edges that leave it and
a column for those that arrive, so an edge turns one corner, at a place of its own, and never runs into a node. Edges
that go on lie above the stairs, and edges that go back lie below.
"""

from dataclasses import dataclass
from enum import StrEnum

from langgraph.graph import END, START

from eca.graph.definition import Graph
from eca.graph.drawing.order import reading_order
from eca.graph.drawing.trail import Trail
from eca.graph.machine import compile_graph

WAITS = "waits for a person"


class Kind(StrEnum):
    PLAIN = "plain"
    INTERRUPT = "interrupt"
    TERMINAL = "terminal"


@dataclass(frozen=True)
class Box:
    id: str
    place: int
    kind: Kind
    visits: int
    current: bool

    @property
    def name(self) -> str:
        return self.id.strip("_")

    @property
    def label(self) -> str:
        return f"{self.name} {times(self.visits)}".rstrip()


@dataclass(frozen=True)
class Arrow:
    source: Box
    target: Box
    why: str
    taken: int

    @property
    def goes_on(self) -> bool:
        return self.source.place < self.target.place

    @property
    def label(self) -> str:
        return f"{self.why} {times(self.taken)}".rstrip()


@dataclass(frozen=True)
class Diagram:
    boxes: list[Box]
    arrows: list[Arrow]  # by source, and then in the order in which they are tried
    caption: str | None  # None without a thread

    @classmethod
    def of(cls, graph: Graph, trail: Trail | None = None) -> "Diagram":
        compiled = compile_graph(graph, lambda name, state: state).get_graph()
        edges = [(edge.source, edge.target) for edge in compiled.edges]
        order = reading_order(list(compiled.nodes), edges)
        boxes = {node: _box(node, place, graph, trail) for place, node in enumerate(order)}
        reasons = _reasons(graph)
        edges.sort(key=lambda edge: (boxes[edge[0]].place, list(reasons).index(edge)))
        arrows = [
            Arrow(boxes[source], boxes[target], reasons[source, target], trail.taken[source, target] if trail else 0)
            for source, target in edges
        ]
        return cls(list(boxes.values()), arrows, trail.caption if trail else None)


def times(count: int) -> str:
    return f"\N{MULTIPLICATION SIGN}{count}" if count else ""


def _box(node: str, place: int, graph: Graph, trail: Trail | None) -> Box:
    if node in (START, END):
        return Box(node, place, Kind.TERMINAL, visits=0, current=False)
    kind = Kind.INTERRUPT if node in graph.interrupts else Kind.PLAIN
    return Box(node, place, kind, trail.visits(node) if trail else 0, trail is not None and trail.current == node)


def _reasons(graph: Graph) -> dict[tuple[str, str], str]:
    """LangGraph keeps one edge between two nodes, however many reasons there are to take it."""
    reasons: dict[tuple[str, str], list[str]] = {}
    for source, edges in graph.edges.items():
        for edge in edges:
            reasons.setdefault((source or START, edge.to or END), []).append(edge.why)
    return {edge: ", or ".join(whys) for edge, whys in reasons.items()}
