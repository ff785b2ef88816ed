"""The graph as a Mermaid flowchart."""

import re
from collections.abc import Iterator

from eca.graph.drawing.diagram import Box, Diagram, Kind
from eca.graph.drawing.palette import LIGHT

_SHAPES = {Kind.PLAIN: ("(", ")"), Kind.INTERRUPT: ("{{", "}}"), Kind.TERMINAL: ("([", "])")}
_KEYWORDS = [
    "call",
    "class",
    "classDef",
    "click",
    "default",
    "direction",
    "flowchart",
    "graph",
    "href",
    "interpolate",
    "linkStyle",
    "style",
    "subgraph",
]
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
        yield f"    {_id(box)}{left}{_quoted(box.label)}{right}"
    for arrow in diagram.arrows:
        yield f"    {_id(arrow.source)} {'==>' if arrow.taken else '-->'}|{_quoted(arrow.label)}| {_id(arrow.target)}"
    for name, style in _CLASSES.items():
        if members := [_id(box) for box in diagram.boxes if _class(box) == name]:
            yield f"    classDef {name} {style}"
            yield f"    class {','.join(members)} {name}"
    if taken := [str(index) for index, arrow in enumerate(diagram.arrows) if arrow.taken]:
        yield f"    linkStyle {','.join(taken)} stroke:{LIGHT.trail},stroke-width:3px"


def _id(box: Box) -> str:
    """A stage may have a name that Mermaid would read as a keyword or an arrow."""
    is_plain = re.fullmatch(r"[A-Za-z_]\w*", box.id) and box.id not in _KEYWORDS
    return box.id if is_plain else f"_{box.place}"


def _class(box: Box) -> str | None:
    if box.current:
        return "current"
    if box.kind is Kind.INTERRUPT:
        return "interrupt"
    return "visited" if box.visits else None


def _quoted(text: str) -> str:
    return '"' + text.replace('"', "#quot;") + '"'
