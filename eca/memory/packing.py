"""Fits whole search results, each with its source, into a budget of characters."""

from collections.abc import Iterator

from pydantic import BaseModel

from eca.memory.events import MemoryEvent
from eca.memory.facts import Fact
from eca.memory.search.catalogue import Passage


class Item(BaseModel):
    """One search result: a fact, or a passage of an event."""

    ref: str
    kind: str
    label: str
    text: str
    day: str  # empty for a fact
    score: float
    signals: dict[str, float]
    place: tuple[int, int] = (0, 0)  # the record's id, and where in its text the passage starts

    @classmethod
    def of_fact(cls, fact: Fact, signals: dict[str, float]) -> "Item":
        label = f"{fact.provenance} {fact.key}".rstrip()
        score = sum(signals.values())
        return cls(ref=fact.id, kind="fact", label=label, text=fact.content, day="", score=score, signals=signals)

    @classmethod
    def of_passage(cls, passage: Passage, event: MemoryEvent, signals: dict[str, float]) -> "Item":
        text, label = event.text[passage.start : passage.stop], event.title
        if len(text) < len(event.text):
            first = event.text.count("\n", 0, passage.start) + 1
            label += f", from line {first}" if "\n" in event.text else ", in part"
        return cls(
            ref=event.record.ref,
            kind=event.kind,
            label=label,
            text=text.strip("\n"),
            day=event.day,
            score=sum(signals.values()),
            signals=signals,
            place=(passage.record, passage.start),
        )

    def __str__(self) -> str:
        separator = "\n" if "\n" in self.text else " "
        return f"[{self.ref}] {self.label}:{separator}{self.text}"


class Pack:
    """The items that fit in a budget. Add them best first; they print in chronological order, under their dates."""

    def __init__(self, budget: int) -> None:
        self.room = budget
        self.items: list[Item] = []
        self._days: set[str] = set()
        self._seen: set[str] = set()

    def add_if_fits(self, item: Item) -> None:
        cost = len(str(item)) + 1 + (len(item.day) + 1 if item.day and item.day not in self._days else 0)
        # A file that was read twice is shown once, but the same words from another speaker or day are no duplicate.
        identity = f"{item.day} {item.label} {item.text}" if item.kind in ("user", "assistant", "fact") else item.text
        if cost <= self.room and identity not in self._seen:
            self.room -= cost
            self.items.append(item)
            self._days.add(item.day)
            self._seen.add(identity)

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        day = ""
        for item in sorted(self.items, key=lambda item: (item.day, item.place)):
            if item.day != day:
                yield (day := item.day)
            yield str(item)
