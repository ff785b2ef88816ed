"""Shows a long text one page at a time, with line numbers."""

from typing import Annotated

from pydantic import NonNegativeInt, PositiveInt

from eca.core.text import count
from eca.tools.context import ToolError

MAX_LINE_CHARS = 2000

Offset = Annotated[NonNegativeInt, "First line, from 1"]
Limit = Annotated[PositiveInt | None, "Number of lines"]


def lines_of(text: str) -> list[str]:
    """Split text into lines as editors and grep do. `str.splitlines` would also break at form feeds and the like."""
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []


def page(text: str, offset: int, limit: int | None, budget: int, *, numbered: bool = True) -> str:
    """Return up to `limit` lines from line `offset` on, within about `budget` characters, and say if more follow."""
    lines, first = lines_of(text), max(offset, 1)
    if not lines:
        return "[empty]"
    if first > len(lines):
        raise ToolError(f"There is no line {first}: it has {count(len(lines), 'line')}.")
    # A line that is requested on its own may fill the whole page.
    width = max(budget - 200, 1) if limit == 1 else MAX_LINE_CHARS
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
        continuation = "" if len(shown) == limit else f" Go on with offset={last + 1}."
        shown.append(f"[Lines {first}-{last} of {len(lines)}.{continuation}]")
    return "\n".join(shown)
