"""Fitting results into what the model may be shown."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice

from eca.core.text import count
from eca.tools.search.scope import Scope

MOST_RESULTS = 200
_LINE_CHARS = 240


def clip(text: str, column: int = 0) -> str:
    """A long line is cut down to the part around `column`."""
    start = max(0, min(column - _LINE_CHARS // 3, len(text) - _LINE_CHARS))
    end = start + _LINE_CHARS
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))


def page(scope: Scope, results: Iterable[str], total: int, rest: Callable[[int], str], reserved: int = 0) -> str:
    """As many results as fit, then what `rest` says of the others, given the number shown."""
    limit = max(0, scope.context.limits.output_chars - reserved)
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


def left_out(scope: Scope, places: Counter[str], noun: str, advice: str) -> str:
    """Says how many results are not shown, and which files or folders have the most."""
    largest = ", ".join(f"{scope.name(place)} ({number:,})" for place, number in places.most_common(3))
    others = f" and {count(len(places) - 3, 'other')}" if len(places) > 3 else ""
    return f"[{count(places.total(), 'more ' + noun)} not shown, in {largest}{others}. {advice}]"
