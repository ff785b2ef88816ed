"""The graph as a Mermaid flowchart."""

from collections.abc import Iterator

from eca.graph.drawing.diagram import Box, Diagram, Kind
from eca.graph.drawing.palette import LIGHT

_SHAPES = {Kind.PLAIN: ("(", ")"), Kind.INTERRUPT: ("{{", "}}"), Kind.TERMINAL: ("([", "])")}
_CLASSES = {
    "visited": f"fill:{LIGHT.trail_box},stroke:{LIGHT.trail},color:{LIGHT.ink}",
    "interrupt": f"fill:{LIGHT.waiting_box},stroke:{LIGHT.waiting},color:{LIGHT.ink}",
    "current": f"fill:{LIGHT.trail},stroke:{LIGHT.trail},color:{LIGHT.page}",
}


def draw(diagram: Diagram) -> Iterator[str]:
    yield "flowchart TD"
    if diagram.caption:
        yield f"    %% {diagram.caption}"
    for box in diagram.boxes:
        left, right = _SHAPES[box.kind]
        yield f"    {box.id}{left}{_quoted(box.label)}{right}"
    for arrow in diagram.arrows:
        yield f"    {arrow.source.id} {'==>' if arrow.taken else '-->'}|{_quoted(arrow.label)}| {arrow.target.id}"
    for name, style in _CLASSES.items():
        if members := [box.id for box in diagram.boxes if _class(box) == name]:
            yield f"    classDef {name} {style}"
            yield f"    class {','.join(members)} {name}"
    if taken := [str(index) for index, arrow in enumerate(diagram.arrows) if arrow.taken]:
        yield f"    linkStyle {','.join(taken)} stroke:{LIGHT.trail},stroke-width:3px"


def _class(box: Box) -> str | None:
    if box.current:
        return "current"
    if box.kind is Kind.INTERRUPT:
        return "interrupt"
    return "visited" if box.visits else None


def _quoted(text: str) -> str:
    return '"' + text.replace('"', "#quot;") + '"'
