"""Fitting results into what the model may be shown."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import islice

from eca.core.text import count
from eca.tools.search.finder import Line
from eca.tools.search.scope import Scope

MOST_RESULTS = 200
_LINE_CHARS = 240


def row(scope: Scope, line: Line) -> str:
    return f"{scope.name(line.file)}:{line.number}:{clip(line.text, line.column)}"


def clip(text: str, column: int = 0) -> str:
    """A long line is cut down to the part around `column`."""
    start = max(0, min(column - _LINE_CHARS // 3, len(text) - _LINE_CHARS))
    end = start + _LINE_CHARS
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))


def page(scope: Scope, results: Iterable[str], total: int, rest: Callable[[int], str]) -> str:
    """As many results as fit, then what `rest` says of the others, given the number shown."""
    limit = scope.context.limits.output_chars
    shown: list[str] = []
    size = 0
    for result in islice(results, MOST_RESULTS):
        if size + len(result) > limit:
            break
        shown.append(result)
        size += len(result) + 1
    if len(shown) >= total:
        return "\n".join(shown)
    while size + len(note := rest(len(shown))) > limit and shown:
        size -= len(shown.pop()) + 1
    return "\n".join([*shown, note])[:limit]


def left_out(scope: Scope, counts: Mapping[str, int], shown: int, noun: str, advice: str) -> str:
    """What is missing once the first results are shown, given how many each place has, in the order shown."""
    rest: Counter[str] = Counter()
    for place, number in counts.items():
        if number > shown:
            rest[place] = number - shown
        shown = max(0, shown - number)
    largest = ", ".join(f"{scope.name(place)} ({number:,})" for place, number in rest.most_common(3))
    others = f" and {count(len(rest) - 3, 'other')}" if len(rest) > 3 else ""
    return f"[{count(rest.total(), 'more ' + noun)} not shown. {advice} They are in {largest}{others}.]"
