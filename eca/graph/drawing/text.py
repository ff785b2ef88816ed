"""The graph as text for a terminal: the nodes on a diagonal, a legend, and the reason for each edge."""

from collections.abc import Iterator
from itertools import groupby
from textwrap import wrap

from eca.graph.drawing.canvas import Canvas, Weight
from eca.graph.drawing.diagram import WAIT_LABEL, Arrow, Box, Diagram, Kind, count_label

COLUMNS = 80

_BOX_ROWS = 3
_PORT = 2  # the distance from a box's corner to where its arrows arrive
_FRAMES = {Kind.PLAIN: "┌─┐│└┘", Kind.INTERRUPT: "╔═╗║╚╝", Kind.TERMINAL: "╭─╮│╰╯"}
_EXITS = {Kind.PLAIN: "┤├", Kind.INTERRUPT: "╢╟", Kind.TERMINAL: "┤├"}
_TURN, _UNUSED_TURN, _CURRENT = "●", "○", "▶"


def draw(diagram: Diagram) -> Iterator[str]:
    yield from _Stairs(diagram).rows()
    yield ""
    if diagram.caption:
        visits = count_label(2)
        yield f"━{_TURN} taken   ─{_UNUSED_TURN} not taken   {visits} visits   {_CURRENT} current   ╔═╗ {WAIT_LABEL}"
    else:
        yield f"─{_TURN} an edge turns towards its target   ╔═╗ {WAIT_LABEL}"
    yield ""
    yield from _reasons([arrow for arrow in diagram.arrows if arrow.taken or not diagram.caption])
    if diagram.caption:
        yield ""
        yield from wrap(diagram.caption, COLUMNS)


class _Stairs(Canvas):
    def __init__(self, diagram: Diagram) -> None:
        super().__init__()
        longest = max(len(box.name) for box in diagram.boxes)
        room = COLUMNS - 2 - (_PORT + 1) * (len(diagram.boxes) - 1)
        self._inside = longest + (4 if longest + 4 <= room else 2)  # two columns are for the current node's mark
        self._step = max(_PORT + 1, (COLUMNS - self._inside - 2) // (len(diagram.boxes) - 1))
        self._unused_turn = _UNUSED_TURN if diagram.caption else _TURN
        for box in diagram.boxes:
            self._box(box)
        for arrow in diagram.arrows:
            self._arrow(arrow)

    def _bounds(self, box: Box) -> tuple[int, int, int]:
        """Return a box's left column, right column and middle row."""
        left = box.place * self._step
        return left, left + self._inside + 1, box.place * _BOX_ROWS + 1

    def _box(self, box: Box) -> None:
        left, _, row = self._bounds(box)
        top_left, across, top_right, side, bottom_left, bottom_right = tuple(_FRAMES[box.kind])
        label = f"{_CURRENT} {box.name}" if box.current else box.name
        self.write(left, row - 1, top_left + across * self._inside + top_right)
        self.write(left, row, side + label.center(self._inside) + side)
        self.write(left, row + 1, bottom_left + across * self._inside + bottom_right)
        if box.visits:
            self.write(left + 2, row - 1, f" {count_label(box.visits)} ")

    def _arrow(self, arrow: Arrow) -> None:
        left, right, row = self._bounds(arrow.source)
        if arrow.source == arrow.target:
            self.write(right - _PORT, row + 1, "↻")
            return
        target_left, target_right, target_row = self._bounds(arrow.target)
        left_exit, right_exit = tuple(_EXITS[arrow.source.kind])
        if arrow.is_forward:
            start, tail, column, end, head = right, right_exit, target_right - _PORT, target_row - 1, "▼"
        else:
            start, tail, column, end, head = left, left_exit, target_left + _PORT, target_row + 1, "▲"
        weight = Weight.HEAVY if arrow.taken else Weight.LIGHT
        self.line((start, row), (column, row), weight)
        self.line((column, row), (column, end), weight)
        self.write(start, row, tail)
        self.write(column, row, _TURN if arrow.taken else self._unused_turn)
        self.write(column, end, head)


def _reasons(arrows: list[Arrow]) -> Iterator[str]:
    names = max((len(box.name) for arrow in arrows for box in (arrow.source, arrow.target)), default=0)
    counts = max((len(count_label(arrow.taken)) for arrow in arrows), default=0)
    for source, group in groupby(arrows, key=lambda arrow: arrow.source):
        for index, arrow in enumerate(group):
            count = f"{count_label(arrow.taken):>{counts}}  " if counts else ""
            yield f"{'' if index else source.name:{names}} → {arrow.target.name:{names}}  {count}{arrow.why}"
