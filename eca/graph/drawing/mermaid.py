"""The graph as a Mermaid flowchart."""

from collections.abc import Iterator

from eca.graph.drawing.diagram import Diagram, Kind
from eca.graph.drawing.palette import LIGHT

_SHAPES = {Kind.PLAIN: ("(", ")"), Kind.INTERRUPT: ("{{", "}}"), Kind.TERMINAL: ("([", "])")}


def draw(diagram: Diagram) -> Iterator[str]:
    yield "flowchart TD"
    if diagram.caption:
        yield f"    %% {diagram.caption}"
    for box in diagram.boxes:
        left, right = _SHAPES[box.kind]
        yield f"    {box.id}{left}{_quoted(box.label)}{right}"
    for arrow in diagram.arrows:
        yield f"    {arrow.source.id} {'==>' if arrow.taken else '-->'}|{_quoted(arrow.label)}| {arrow.target.id}"

    # Of a node's classes the last one wins.
    yield from _style(
        "visited",
        [box.id for box in diagram.boxes if box.visits],
        f"fill:{LIGHT.trail_box},stroke:{LIGHT.trail},color:{LIGHT.ink}",
    )
    yield from _style(
        "interrupt",
        [box.id for box in diagram.boxes if box.kind is Kind.INTERRUPT],
        f"fill:{LIGHT.waiting_box},stroke:{LIGHT.waiting},color:{LIGHT.ink}",
    )
    yield from _style(
        "current",
        [box.id for box in diagram.boxes if box.current],
        f"fill:{LIGHT.trail},stroke:{LIGHT.trail},color:{LIGHT.page}",
    )
    if taken := [str(index) for index, arrow in enumerate(diagram.arrows) if arrow.taken]:
        yield f"    linkStyle {','.join(taken)} stroke:{LIGHT.trail},stroke-width:3px"


def _style(name: str, nodes: list[str], style: str) -> Iterator[str]:
    if nodes:
        yield f"    classDef {name} {style}"
        yield f"    class {','.join(nodes)} {name}"


def _quoted(text: str) -> str:
    return '"' + text.replace('"', "#quot;") + '"'
