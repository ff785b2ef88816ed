"""Renders remembered facts and memory search results."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from eca.core.text import head_and_tail, join_names, uncoloured
from eca.engine.admin.memories import FactWithSources
from eca.frontends.terminal.pieces import line
from eca.memory import Fact, Item

_MAX_SOURCE_CHARS = 4000


def facts(remembered: Sequence[Fact]) -> Iterator[Text]:
    if not remembered:
        yield line('Nothing is remembered for this project. Add a fact with: eca memory add "TEXT"')
    for fact in remembered:
        notes = [f"from {', '.join(fact.sources)}", f"{fact.at.astimezone():%Y-%m-%d}"]
        notes += [f"thread {fact.thread}"] if fact.thread else []
        notes += [f"supersedes {fact.supersedes}"] if fact.supersedes else []
        yield line(
            (f"{fact.id} ", "bold magenta"),
            (f"{fact.key}: " if fact.key else "", "bold"),
            (fact.content, "dim" if fact.superseded_by else ""),
            (f"  ({', '.join(notes)})", "dim"),
            (f"  superseded by {fact.superseded_by}" if fact.superseded_by else "", "yellow"),
            (f"  stale: {join_names(fact.stale, 3)} changed" if fact.stale else "", "yellow"),
        )


def fact_with_sources(fact: FactWithSources) -> Iterator[Text]:
    """Render a fact with the text of each of its sources."""
    yield from facts([fact])
    for source in fact.evidence:
        yield line((f"\n{source.ref} ", "magenta"), (source.title, "bold"))
        yield from _quoted(head_and_tail(source.text, _MAX_SOURCE_CHARS))


def search_results(items: Sequence[Item], thread: str | None) -> Iterator[Text]:
    """Render search results, each with its score broken down by signal."""
    where = f"thread {thread} and its project's facts" if thread else "this project's facts"
    yield line((f"In {where}:" if items else f"Nothing matches in {where}.", "dim"))
    for item in items:
        signals = " ".join(f"{name} {value:+.1f}" for name, value in item.signals.items() if abs(value) >= 0.05)
        yield line((f"\n{item.ref} ", "bold magenta"), (item.label, "bold"), (f"  {item.score:.1f} = {signals}", "dim"))
        yield from _quoted(item.text)


def _quoted(text: str) -> Iterator[Text]:
    return (line(("  │ ", "dim"), each) for each in uncoloured(text).split("\n"))
