"""Formats a piece of code for the model: as one line, or with the definition around it."""

from collections.abc import Iterable, Iterator

from eca.tools.search.report import clip
from eca.tools.search.scope import Scope
from eca.tools.search.source import DEFINITIONS, Item, SourceFile

_MAX_LINES = 150
_MAX_HEADING_LINES = 30

Excerpts = Iterator[tuple[Item, str]]


def as_lines(scope: Scope, source: SourceFile, items: Iterable[Item]) -> Excerpts:
    """Format each item as one line, such as `cart.py:12-20 in Cart: def total(self):`.

    A definition shows its whole range of lines, which the model can pass to `read`.
    """
    shown: set[int] = set()
    for item in items:
        if (number := source.line_number(item.start)) not in shown:
            shown.add(number)
            lines = _span(source, item) if item.kind in DEFINITIONS else range(number, number + 1)
            yield item, f"{_location(scope, source, item, lines)} {_heading(source, number, item)}"


def as_definitions(scope: Scope, source: SourceFile, items: Iterable[Item]) -> Excerpts:
    """Format the definition around each item that is not yet shown. A long one is cut to the part around the item."""
    shown: set[int] = set()
    for item in items:
        if source.line_number(item.start) not in shown:
            definition = _enclosing(source, item)
            lines = _span(source, definition)
            window = _window(source, item, lines, room=scope.context.limits.output_chars * 2 // 3)
            shown.update(window)
            rows = [_location(scope, source, definition, lines), *window.values()]
            if len(window) < len(lines):
                rows.append(f"[These are lines {min(window)}-{max(window)}; `read` has the rest.]")
            yield item, "\n".join(rows)


def _heading(source: SourceFile, number: int, item: Item) -> str:
    """Return an item's line, joined with any further lines that a function's parameters take."""
    holder = (item.node.child_by_field_name("declarator") or item.node) if item.kind == "def" else None
    parameters = holder and holder.child_by_field_name("parameters")
    last = max(number, source.line_number(parameters.end_byte - 1)) if parameters else number
    rows = [_text(source, each, item).strip() for each in range(number, last + 1)]
    return " ".join([*rows[:_MAX_HEADING_LINES], "..."] if len(rows) > _MAX_HEADING_LINES else rows)


def _enclosing(source: SourceFile, item: Item) -> Item:
    """Return the innermost function or class around an item, or else the innermost scope, or else the item itself."""
    around = source.around(item)
    return [item, *around, *(each for each in around if each.kind != "scope")][-1]


def _window(source: SourceFile, item: Item, lines: range, room: int) -> dict[int, str]:
    """Return the numbered lines around an item that fit in `room` characters."""
    length = min(_MAX_LINES, len(lines))
    while True:
        start = max(lines.start, min(source.line_number(item.start) - length // 3, lines.stop - length))
        rows = {number: f"{number}\t{_text(source, number, item)}" for number in range(start, start + length)}
        if length == 1 or len("\n".join(rows.values())) <= room:
            return rows
        length = length * 2 // 3


def _span(source: SourceFile, item: Item) -> range:
    """The lines of an item, with its decorators or its template header."""
    node = item.node
    if node.parent and node.parent.type in ("decorated_definition", "template_declaration"):
        node = node.parent
    last = source.line_number(max(node.start_byte, node.end_byte - 1))
    while (before := node.prev_named_sibling) and before.type in ("attribute_item", "decorator"):
        node = before
    return range(source.line_number(node.start_byte), last + 1)


def _location(scope: Scope, source: SourceFile, item: Item, lines: range) -> str:
    owners = ".".join(source.owners(item))
    numbers = f"{lines[0]}-{lines[-1]}" if len(lines) > 1 else lines[0]
    inside = f" in {clip(owners)}" if owners else ""
    return f"{scope.name(source.file)}:{numbers}{inside}:"


def _text(source: SourceFile, number: int, item: Item) -> str:
    line = source.line(number, item.start)
    return clip(line.text, line.column)
