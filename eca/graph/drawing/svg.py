"""The graph as one self-contained SVG. It paints its own background, so it is legible on any page."""

from collections.abc import Iterator
from html import escape

from eca.graph.drawing.diagram import WAIT_LABEL, Arrow, Box, Diagram, Kind, count_label
from eca.graph.drawing.palette import DARK, LIGHT, Palette
from eca.graph.drawing.stairs import Stairs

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
    stairs = Stairs(box_width=max(len(box.label) for box in diagram.boxes) * _CHAR_WIDTH + 32)
    unused = "idle" if diagram.caption else ""
    legend = list(_legend(diagram))
    width, height = stairs.size(diagram.boxes[-1])
    size = f'width="{width}" height="{height}"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}" role="img">'
    yield f"<title>{escape(diagram.caption or 'The graph of eca')}</title>"
    yield from ("<style>", _STYLE, _colours(LIGHT))
    yield from ("@media (prefers-color-scheme: dark) {", _colours(DARK), "}", "</style>")
    yield f'<rect class="page" {size} rx="12"/>'
    # Edges overlap in places, so draw the taken ones last, on top.
    for arrow in sorted(diagram.arrows, key=lambda arrow: bool(arrow.taken)):
        yield _edge(arrow, stairs, unused)
    yield from (_count(arrow, stairs) for arrow in diagram.arrows if arrow.taken)
    yield from (_node(box, stairs, unused) for box in diagram.boxes)
    for index, entry in enumerate(legend):
        y = height - stairs.margin - (len(legend) - index) * _LEGEND_ROW + _LEGEND_ROW // 2
        yield f'<g class="key" transform="translate({stairs.margin} {y})">{entry}</g>'
    yield "</svg>"


def _node(box: Box, stairs: Stairs, unused: str) -> str:
    (x, y), width, height = stairs.corner(box), stairs.box_width, stairs.box_height
    state = "current" if box.current else "visited" if box.visits else unused
    radius = height // 2 if box.kind is Kind.TERMINAL else 6
    return _group(
        f"node {box.kind} {state}",
        f"{box.name} {WAIT_LABEL}" if box.kind is Kind.INTERRUPT else box.name,
        f'<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="{radius}"/>',
        f'<text x="{x + width // 2}" y="{y + height // 2 + 4}">{escape(box.label)}</text>',
    )


def _edge(arrow: Arrow, stairs: Stairs, unused: str) -> str:
    line, head = stairs.shapes(arrow)
    return _group(
        f"edge {'taken' if arrow.taken else unused}",
        _tooltip(arrow),
        "" if arrow.source == arrow.target else f'<path class="reach" d="{line}"/>',
        f'<path d="{line}"/><polygon points="{head}"/>',
    )


def _count(arrow: Arrow, stairs: Stairs) -> str:
    """Draw how often an edge was taken. The number is on the edge's corner, where no other edge overlaps it."""
    _, x, y, _ = stairs.route(arrow)
    half = 5 + 4 * len(str(arrow.taken))
    return _group(
        "count",
        _tooltip(arrow),
        f'<rect x="{x - half}" y="{y - 9}" width="{2 * half}" height="18" rx="9"/>',
        f'<text x="{x}" y="{y + 4}">{arrow.taken}</text>',
    )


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
