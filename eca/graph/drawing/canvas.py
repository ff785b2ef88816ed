"""A grid of characters for drawing lines, which picks the right box-drawing glyph where lines meet."""

from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum

Cell = tuple[int, int]  # column, row

# A glyph's index is the weights of its arms (up, right, down, left), read as a number in base three.
_GLYPHS = " ╴╸╷╮┑╻┒┓╶─╾╭┬┭┎┰┱╺╼━┍┮┯┏┲┳╵╯┙│┤┥╽┧┪╰┴┵├┼┽┟╁╅┕┶┷┝┾┿┢╆╈╹┚┛╿┦┩┃┨┫┖┸┹┞╀╃┠╂╉┗┺┻┡╄╇┣╊╋"
_UP, _RIGHT, _DOWN, _LEFT = range(4)


class Weight(IntEnum):
    LIGHT = 1
    HEAVY = 2


class Canvas:
    def __init__(self) -> None:
        self._arms: defaultdict[Cell, list[int]] = defaultdict(lambda: [0, 0, 0, 0])
        self._text: dict[Cell, str] = {}

    def write(self, column: int, row: int, text: str) -> None:
        """Write text, starting at a cell. Text hides any line beneath it."""
        self._text |= {(column + offset, row): character for offset, character in enumerate(text)}

    def line(self, start: Cell, end: Cell, weight: Weight) -> None:
        """Draw a horizontal or vertical line."""
        (left, top), (right, bottom) = sorted([start, end])
        for column in range(left, right):
            self._add_arm((column, top), _RIGHT, weight)
            self._add_arm((column + 1, top), _LEFT, weight)
        for row in range(top, bottom):
            self._add_arm((left, row), _DOWN, weight)
            self._add_arm((left, row + 1), _UP, weight)

    def rows(self) -> Iterator[str]:
        columns, rows = zip(*self._arms, *self._text, strict=True)
        for row in range(min(rows), max(rows) + 1):
            yield "".join(self._glyph((column, row)) for column in range(max(columns) + 1)).rstrip()

    def _add_arm(self, cell: Cell, arm: int, weight: Weight) -> None:
        self._arms[cell][arm] = max(self._arms[cell][arm], weight)

    def _glyph(self, cell: Cell) -> str:
        up, right, down, left = self._arms.get(cell, (0, 0, 0, 0))
        return self._text.get(cell) or _GLYPHS[27 * up + 9 * right + 3 * down + left]
