"""The path that a thread took through the graph."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from langgraph.graph import END, START

from eca.core.text import join_names


class Visit(Protocol):
    node: str | None  # None for an input
    next: str | None  # None once the task has ended
    why: str


@dataclass(frozen=True)
class Trail:
    thread: str
    taken: Counter[tuple[str, str]]
    reasons: set[tuple[str, str]]  # each node that ran, with the reason of each edge that it took
    current: str
    ended: bool
    children: Sequence[tuple[str, str]] = ()  # each with its status

    @classmethod
    def of(cls, thread: str, history: Iterable[Visit], children: Sequence[tuple[str, str]] = ()) -> "Trail":
        """Count the edges taken in a thread's history.

        Input steps are skipped: the path continues from the last node, or from the start if that node ended a task.
        """
        taken: Counter[tuple[str, str]] = Counter()
        reasons: set[tuple[str, str]] = set()
        source = last = START
        next_node = None
        for step in history:
            next_node = step.next
            if step.node:
                taken[source, step.node] += 1
                reasons.add((step.node, step.why))
                source = last = step.node
                if not next_node:
                    taken[last, END] += 1
                    source = START
        if next_node:
            taken[source, next_node] += 1
        return cls(thread, taken, reasons, current=next_node or last, ended=not next_node, children=children)

    @property
    def caption(self) -> str:
        children = join_names([f"{name} {status}" for name, status in self.children], 4)
        place = f"Thread {self.thread} {'ended' if self.ended else 'is'} at {self.current}"
        return f"{place}. Children: {children}" if children else place

    def visits(self, node: str) -> int:
        """Count the arrivals at a node. The current node counts, although it has not run yet."""
        return sum(count_label for (_, target), count_label in self.taken.items() if target == node)
