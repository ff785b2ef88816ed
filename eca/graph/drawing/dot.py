"""The graph in Graphviz's DOT language."""

from collections.abc import Iterator

from eca.graph.drawing.diagram import Arrow, Box, Diagram, Kind
from eca.graph.drawing.palette import LIGHT

Attributes = dict[str, str]

_NODE = {"shape": "box", "style": "rounded,filled", "color": LIGHT.line, "fillcolor": LIGHT.box, "fontcolor": LIGHT.ink}
_EDGE = {"color": LIGHT.line, "fontcolor": LIGHT.muted, "fontsize": "10"}
_FONT = {"fontname": "Helvetica"}
_KINDS: dict[Kind, Attributes] = {
    Kind.PLAIN: {},
    Kind.INTERRUPT: {"shape": "hexagon", "style": "filled", "color": LIGHT.waiting, "fillcolor": LIGHT.waiting_box},
    Kind.TERMINAL: {"shape": "oval", "fillcolor": LIGHT.page},
}
_VISITED = {"color": LIGHT.trail, "fillcolor": LIGHT.trail_box}
_CURRENT = {"class": "current", "color": LIGHT.trail, "fillcolor": LIGHT.trail, "fontcolor": LIGHT.page}
_TAKEN = {"color": LIGHT.trail, "fontcolor": LIGHT.trail, "penwidth": "2.5"}
_BACK = {"constraint": "false"}  # otherwise Graphviz reverses other edges, and the main flow points up


def draw(diagram: Diagram) -> Iterator[str]:
    yield "digraph eca {"
    if diagram.caption:
        yield _statement("graph", _FONT | {"label": diagram.caption, "labelloc": "t"})
    yield _statement("node", _FONT | _NODE)
    yield _statement("edge", _FONT | _EDGE)
    yield from map(_node, diagram.boxes)
    yield from map(_edge, diagram.arrows)
    yield "}"


def _node(box: Box) -> str:
    look = (_VISITED if box.visits else {}) | _KINDS[box.kind] | (_CURRENT if box.current else {})
    return _statement(_quoted(box.id), {"label": box.label} | look)


def _edge(arrow: Arrow) -> str:
    look = (_TAKEN if arrow.taken else {}) | ({} if arrow.is_forward else _BACK)
    return _statement(f"{_quoted(arrow.source.id)} -> {_quoted(arrow.target.id)}", {"label": arrow.label} | look)


def _statement(subject: str, attributes: Attributes) -> str:
    return f"    {subject} [{', '.join(f'{name}={_quoted(value)}' for name, value in attributes.items())}];"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
