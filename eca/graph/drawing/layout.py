"""A graph's layout as data, for a front end that draws the graph itself. It is narrower than the SVG's."""

from collections.abc import Iterator
from dataclasses import replace

from pydantic import BaseModel

from eca.graph.definition import Graph
from eca.graph.drawing.diagram import Arrow, Box, Diagram, Kind
from eca.graph.drawing.stairs import Stairs

_CHAR_WIDTH = 7  # no common monospace font is wider at 11px
_PADDING = 44  # leaves room for a mark before the name and a count after it


class PlacedNode(BaseModel):
    name: str
    x: int
    y: int
    waits: bool  # for a person


class PlacedEdge(BaseModel):
    source: str
    target: str
    why: str
    line: str  # SVG path data
    head: str  # the points of a polygon
    is_rare: bool  # draw it only if the thread took it


class Layout(BaseModel):
    width: int
    height: int
    box_width: int
    box_height: int
    nodes: list[PlacedNode]
    edges: list[PlacedEdge]

    @classmethod
    def of(cls, graph: Graph) -> "Layout":
        diagram = Diagram.of(graph)
        shown = (each for each in diagram.boxes if each.kind is not Kind.TERMINAL)
        boxes = {box.id: replace(box, place=place) for place, box in enumerate(shown)}
        width = max(map(len, boxes)) * _CHAR_WIDTH + _PADDING
        # The stairs of a small graph can be wider and taller.
        step_x, step_y = (6, 28) if len(boxes) > 12 else (12, 40)
        stairs = Stairs(width, 20, 6, step_x, step_y, port=step_x // 2, bend_radius=3, arrowhead=5)
        nodes = []
        for box in boxes.values():
            x, y = stairs.corner(box)
            nodes.append(PlacedNode(name=box.id, x=x, y=y, waits=box.kind is Kind.INTERRUPT))
        edges = []
        for arrow, is_rare in _arrows(graph, diagram, boxes):
            line, head = stairs.shapes(arrow)
            source, target = arrow.source.id, arrow.target.id
            edges.append(PlacedEdge(source=source, target=target, why=arrow.why, line=line, head=head, is_rare=is_rare))
        total_width, height = stairs.size([*boxes.values()][-1])
        return cls(
            width=total_width, height=height, box_width=width, box_height=stairs.box_height, nodes=nodes, edges=edges
        )


def _arrows(graph: Graph, diagram: Diagram, boxes: dict[str, Box]) -> Iterator[tuple[Arrow, bool]]:
    """One arrow for each pair of boxes with an edge, and whether the diagram leaves it out as rare."""
    usual = {(arrow.source.id, arrow.target.id): arrow.why for arrow in diagram.arrows}
    every = {(name, edge.to): edge.why for name in boxes for edge in graph.edges[name] if edge.to}
    for (source, target), why in every.items():
        yield Arrow(boxes[source], boxes[target], usual.get((source, target), why), 0), (source, target) not in usual
