"""The passages that one branch can see, in order. Ranking looks at these alone, so no other branch can leak in."""

import sys
from collections import Counter, defaultdict
from typing import NamedTuple

from eca.memory.events import Kind
from eca.memory.search.index import Index


class Passage(NamedTuple):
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
    def __init__(self, index: Index) -> None:
        self.index = index
        self._head = 0
        self._start_afresh()

    def advance(self, head: int) -> None:
        """Take in the branch up to `head`, which must descend from the last one given."""
        self.index.update(head)
        if self.passages and not self.index.has(self.passages[0].id):
            self._start_afresh()  # `eca gc` has emptied the index
        new = list(map(Passage._make, self.index.passages(head, after=self._head)))
        self.index.postings.cover([passage.id for passage in new])
        for passage in new:
            self._places[passage.id] = len(self.passages)
            self.sessions[passage.session].append(len(self.passages))
            self.passages.append(passage)
            self.session_of.append(sys.intern(passage.session))
            self.length_of.append(passage.terms)
            self.speakers.add(passage.speaker)
            self.kinds[passage.kind] += 1
            self.terms += passage.terms
        self._head = head

    def uses(self, term: str) -> dict[int, int]:
        """How often a term is used, by place in `passages`."""
        places, uses = self._places, self.index.postings.uses(term, self.passages[0].id)
        return {places[passage]: count for passage, count in uses.items() if passage in places}

    def _start_afresh(self) -> None:
        self.passages: list[Passage] = []
        # Two of their fields again, packed close: a search visits thousands, and would wait on memory for each.
        self.session_of: list[str] = []
        self.length_of: list[int] = []
        self.sessions: defaultdict[str, list[int]] = defaultdict(list)
        self.speakers: set[str] = set()
        self.kinds: Counter[Kind] = Counter()
        self.terms = 0
        self._places: dict[int, int] = {}
        self._head = 0
