"""Showing a long text a page at a time, with line numbers."""

from typing import Annotated

from pydantic import NonNegativeInt, PositiveInt

from eca.core.text import count
from eca.tools.context import ToolError

LINE_CHARS = 2000

Offset = Annotated[NonNegativeInt, "First line, from 1"]
Limit = Annotated[PositiveInt | None, "Number of lines"]


def lines_of(text: str) -> list[str]:
    """Split as editors and grep number lines. `str.splitlines` also breaks at form feeds and the like."""
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []


def page(text: str, offset: int, limit: int | None, budget: int, *, numbered: bool = True) -> str:
    lines, first = lines_of(text), max(offset, 1)
    if not lines:
        return "[empty]"
    if first > len(lines):
        raise ToolError(f"There is no line {first}: it has {count(len(lines), 'line')}.")
    # One line asked for alone may fill the page.
    width = max(budget - 200, 1) if limit == 1 else LINE_CHARS
    shown: list[str] = []
    for number, line in enumerate(lines[first - 1 :][:limit], first):
        if len(line) > width:
            remedy = "use a command" if limit == 1 else "ask for this line alone"
            line = f"{line[:width]}[... {len(line) - width:,} more characters; {remedy}]"
        budget -= len(line) + len(str(number)) + 2
        if budget < 100 and shown:
            break
        shown.append(f"{number}\t{line}" if numbered else line)
    last = first + len(shown) - 1
    if last < len(lines):
        onward = "" if len(shown) == limit else f" Go on with offset={last + 1}."
        shown.append(f"[Lines {first}-{last} of {len(lines)}.{onward}]")
    return "\n".join(shown)
