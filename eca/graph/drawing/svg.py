"""The graph as one self-contained SVG. It paints its own background, so it is legible on any page."""

from collections.abc import Iterator
from html import escape

from eca.graph.drawing.diagram import WAIT_LABEL, Arrow, Box, Diagram, Kind, count_label
from eca.graph.drawing.palette import DARK, LIGHT, Palette

_MARGIN = 32
_BOX_HEIGHT = 30
_STEP_X, _STEP_Y = 44, 48
_PORT = 20  # the distance from a box's corner to where its arrows arrive
_BEND_RADIUS = 12
_ARROWHEAD = 8
_CHAR_WIDTH = 8  # no common monospace font is wider at 13px
_LEGEND_ROW = 24

_STYLE = """\
text { font: 13px ui-monospace, SFMono-Regular, Menlo, Consolas, "DejaVu Sans Mono", monospace; text-anchor: middle }
.key text { font: 13px system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; text-anchor: start }
.key .caption, .current text, .count text { font-weight: 600 }
.count text { font-size: 11px }
.node rect { stroke-width: 1.25 }
.interrupt rect { stroke-dasharray: 5 3 }
.edge path { fill: none; stroke-width: 1.25 }
.edge .reach { stroke-width: 12; stroke-opacity: 0 }
.taken path { stroke-width: 2.25 }
.edge:hover .reach { stroke-opacity: 0.25 }"""


def draw(diagram: Diagram) -> Iterator[str]:
    stairs = _Stairs(diagram)
    legend = list(_legend(diagram))
    left, top = stairs.corner(diagram.boxes[-1])
    width, height = left + stairs.box_width + _MARGIN, top + _BOX_HEIGHT + _MARGIN
    size = f'width="{width}" height="{height}"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}" role="img">'
    yield f"<title>{escape(diagram.caption or 'The graph of eca')}</title>"
    yield from ("<style>", _STYLE, _colours(LIGHT))
    yield from ("@media (prefers-color-scheme: dark) {", _colours(DARK), "}", "</style>")
    yield f'<rect class="page" {size} rx="12"/>'
    # Edges overlap in places, so draw the taken ones last, on top.
    for arrow in sorted(diagram.arrows, key=lambda arrow: bool(arrow.taken)):
        yield stairs.edge(arrow)
    yield from (stairs.count(arrow) for arrow in diagram.arrows if arrow.taken)
    yield from map(stairs.node, diagram.boxes)
    for index, entry in enumerate(legend):
        y = height - _MARGIN - (len(legend) - index) * _LEGEND_ROW + _LEGEND_ROW // 2
        yield f'<g class="key" transform="translate({_MARGIN} {y})">{entry}</g>'
    yield "</svg>"


class _Stairs:
    """Lays the nodes out on a diagonal, and draws the SVG elements."""

    def __init__(self, diagram: Diagram) -> None:
        self.box_width = max(len(box.label) for box in diagram.boxes) * _CHAR_WIDTH + 32
        self._unused = "idle" if diagram.caption else ""

    def corner(self, box: Box) -> tuple[int, int]:
        return _MARGIN + box.place * _STEP_X, _MARGIN + box.place * _STEP_Y

    def node(self, box: Box) -> str:
        x, y = self.corner(box)
        state = "current" if box.current else "visited" if box.visits else self._unused
        radius = _BOX_HEIGHT // 2 if box.kind is Kind.TERMINAL else 6
        return _group(
            f"node {box.kind} {state}",
            f"{box.name} {WAIT_LABEL}" if box.kind is Kind.INTERRUPT else box.name,
            f'<rect x="{x}" y="{y}" width="{self.box_width}" height="{_BOX_HEIGHT}" rx="{radius}"/>',
            f'<text x="{x + self.box_width // 2}" y="{y + _BOX_HEIGHT // 2 + 4}">{escape(box.label)}</text>',
        )

    def edge(self, arrow: Arrow) -> str:
        start, x, y, end = self._route(arrow)
        if arrow.source == arrow.target:
            loop = f"M{start} {y + 8}C{x + 8} {y + 16} {x + 8} {y - 16} {start + _ARROWHEAD} {y - 8}"
            head = f'<polygon points="{start + _ARROWHEAD},{y - 12} {start + _ARROWHEAD},{y - 4} {start},{y - 8}"/>'
            return _group(
                f"edge {'taken' if arrow.taken else self._unused}", _tooltip(arrow), f'<path d="{loop}"/>', head
            )
        sign = 1 if arrow.is_forward else -1
        bend, neck = sign * _BEND_RADIUS, end - sign * _ARROWHEAD
        path = f"M{start} {y}H{x - bend}q{bend} 0 {bend} {bend}V{neck}"
        return _group(
            f"edge {'taken' if arrow.taken else self._unused}",
            _tooltip(arrow),
            f'<path class="reach" d="{path}"/><path d="{path}"/>',
            f'<polygon points="{x - 4},{neck} {x + 4},{neck} {x},{end}"/>',
        )

    def count(self, arrow: Arrow) -> str:
        """Draw how often an edge was taken. The number is on the edge's corner, where no other edge overlaps it."""
        _, x, y, _ = self._route(arrow)
        half = 5 + 4 * len(str(arrow.taken))
        return _group(
            "count",
            _tooltip(arrow),
            f'<rect x="{x - half}" y="{y - 9}" width="{2 * half}" height="18" rx="9"/>',
            f'<text x="{x}" y="{y + 4}">{arrow.taken}</text>',
        )

    def _route(self, arrow: Arrow) -> tuple[int, int, int, int]:
        """Return the x where an edge starts, the x and y of its corner, and the y where it ends."""
        (left, top), (target_left, target_top) = self.corner(arrow.source), self.corner(arrow.target)
        middle = top + _BOX_HEIGHT // 2
        if arrow.source == arrow.target:  # a loop on the right side
            return left + self.box_width, left + self.box_width + _PORT, middle, middle
        if arrow.is_forward:
            return left + self.box_width, target_left + self.box_width - _PORT, middle, target_top
        return left, target_left + _PORT, middle, target_top + _BOX_HEIGHT


def _legend(diagram: Diagram) -> Iterator[str]:
    def entry(classes: str, sample: str, meaning: str) -> str:
        return f'<g class="{classes}">{sample}</g><text x="38" y="4">{meaning}</text>'

    box, line = '<rect y="-8" width="28" height="16" rx="4"/>', '<path d="M0 0H28"/>'
    if diagram.caption:
        yield f'<text class="caption" y="2">{escape(diagram.caption)}</text>'
        yield entry("node current", box, "the current node")
        yield entry("edge taken", line, f"the path taken; {count_label(2)} counts visits")
    yield entry("node interrupt", box, WAIT_LABEL)


def _tooltip(arrow: Arrow) -> str:
    return f"{arrow.source.name} → {arrow.target.name}: {arrow.label}"


def _group(classes: str, tooltip: str, *shapes: str) -> str:
    return f'<g class="{classes.strip()}"><title>{escape(tooltip)}</title>{"".join(shapes)}</g>'


def _colours(palette: Palette) -> str:
    """The CSS rules for one palette. The colours are written out, because many viewers do not support CSS variables."""
    return """\
.page {{ fill: {page} }}
text, .key .caption {{ fill: {ink} }}
.node rect {{ fill: {box}; stroke: {line} }}
.edge path {{ stroke: {line} }}
.edge polygon {{ fill: {line} }}
.idle rect, .idle path {{ stroke: {faint} }}
.idle polygon {{ fill: {faint} }}
.idle text, .terminal text, .key text {{ fill: {muted} }}
.visited rect {{ fill: {trail_box}; stroke: {trail} }}
.terminal rect {{ fill: {page}; stroke: {line} }}
.interrupt rect {{ fill: {waiting_box}; stroke: {waiting} }}
.interrupt.idle rect {{ fill: {box} }}
.taken path {{ stroke: {trail} }}
.taken polygon, .count rect, .current rect {{ fill: {trail} }}
.count text, .current text {{ fill: {page} }}""".format(**palette._asdict())
