"""The way that a thread took through the graph."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from langgraph.graph import END, START


class Visit(Protocol):
    node: str | None  # None for an input
    next: str | None  # None once the task has ended


@dataclass(frozen=True)
class Trail:
    thread: str
    taken: Counter[tuple[str, str]]
    current: str
    ended: bool

    @classmethod
    def of(cls, thread: str, history: Iterable[Visit]) -> "Trail":
        """An input is no stop on the way: the trail goes on from the last node, or from the start if that one ended."""
        taken: Counter[tuple[str, str]] = Counter()
        source = last = START
        ahead = None
        for step in history:
            ahead = step.next
            if step.node:
                taken[source, step.node] += 1
                source = last = step.node
                if not ahead:
                    taken[last, END] += 1
                    source = START
        if ahead:
            taken[source, ahead] += 1
        return cls(thread, taken, current=ahead or last, ended=not ahead)

    @property
    def caption(self) -> str:
        return f"Thread {self.thread} {'ended' if self.ended else 'is'} at {self.current}"

    def visits(self, node: str) -> int:
        """Arrivals, so the current node counts although it has not run yet."""
        return sum(times for (_, target), times in self.taken.items() if target == node)
