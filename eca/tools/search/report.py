"""Fits search results into the limit on a tool's output."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice

from eca.core.text import count
from eca.tools.search.scope import Scope

MAX_RESULTS = 200
_MAX_LINE_CHARS = 240


def clip(text: str, column: int = 0) -> str:
    """Cut a long line down to the part around `column`."""
    start = max(0, min(column - _MAX_LINE_CHARS // 3, len(text) - _MAX_LINE_CHARS))
    end = start + _MAX_LINE_CHARS
    return ("…" if start > 0 else "") + text[start:end] + ("…" if end < len(text) else "")


def page(
    scope: Scope, results: Iterable[str], total: int, describe_rest: Callable[[int], str], reserved: int = 0
) -> str:
    """Join as many results as fit. If some do not, end with `describe_rest`, which is given the number shown."""
    limit = max(0, scope.context.limits.output_chars - reserved)
    shown: list[str] = []
    size = 0
    for result in islice(results, MAX_RESULTS):
        if size + len(result) > limit:
            break
        shown.append(result)
        size += len(result) + 1
    if len(shown) >= total:
        return "\n".join(shown)
    while size + len(note := describe_rest(len(shown))) > limit and shown:
        size -= len(shown.pop()) + 1
    return "\n".join([*shown, note])[:limit]


def omitted_note(scope: Scope, places: Counter[str], noun: str, advice: str) -> str:
    """Say how many results are not shown, and which files or folders have the most."""
    largest = ", ".join(f"{scope.name(place)} ({number:,})" for place, number in places.most_common(3))
    others = f" and {count(len(places) - 3, 'other')}" if len(places) > 3 else ""
    return f"[{count(places.total(), 'more ' + noun)} not shown, in {largest}{others}. {advice}]"
