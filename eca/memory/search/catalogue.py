"""The passages of one branch, in order. Ranking looks only at these, so nothing leaks in from another branch."""

import sys
from collections import Counter, defaultdict
from typing import NamedTuple

from eca.memory.events import Kind
from eca.memory.search.index import Index


class Passage(NamedTuple):
    """An indexed part of an event's text, from `start` to `stop`. `terms` is its length in search terms."""

    id: int
    record: int
    start: int
    stop: int
    terms: int
    kind: Kind
    speaker: str
    session: str
    at: float
    traits: int

    @property
    def is_message(self) -> bool:
        return self.kind in ("user", "assistant")


class Catalogue:
    """One branch's passages, held in memory. A passage's position is its index in `passages`."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._head = 0
        self._reset()

    def advance(self, head: int) -> None:
        """Load the branch's passages up to `head`, which must descend from the previous head."""
        self.index.update(head)
        if self.passages and not self.index.has(self.passages[0].id):
            self._reset()  # `eca gc` has emptied the index
        new = list(map(Passage._make, self.index.passages(head, after=self._head)))
        self.index.postings.prepare([passage.id for passage in new])
        for passage in new:
            self._positions[passage.id] = len(self.passages)
            self.sessions[passage.session].append(len(self.passages))
            self.passages.append(passage)
            self.session_of.append(sys.intern(passage.session))
            self.length_of.append(passage.terms)
            self.speakers.add(passage.speaker)
            self.kinds[passage.kind] += 1
            self.terms += passage.terms
        self._head = head

    def frequencies(self, term: str) -> dict[int, int]:
        """Count a term's occurrences in each passage that has it, by position."""
        positions, counts = self._positions, self.index.postings.frequencies(term, self.passages[0].id)
        return {positions[passage]: count for passage, count in counts.items() if passage in positions}

    def _reset(self) -> None:
        self.passages: list[Passage] = []
        # Two passage fields, copied into flat lists: a search reads thousands, and this avoids CPU cache misses.
        self.session_of: list[str] = []
        self.length_of: list[int] = []
        self.sessions: defaultdict[str, list[int]] = defaultdict(list)
        self.speakers: set[str] = set()
        self.kinds: Counter[Kind] = Counter()
        self.terms = 0
        self._positions: dict[int, int] = {}
        self._head = 0
