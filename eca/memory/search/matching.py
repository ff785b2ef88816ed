"""Where a query's terms occur: BM25 for each passage and each session, from the catalogue's own statistics."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import TypeVar

from eca.memory.search.catalogue import Catalogue
from eca.memory.search.query import Query

K = TypeVar("K")

_MOST_USES = 12_000  # of a query's terms, rarest first: the commonest cost the most and say the least
_KEPT = 2000
_LENGTH_BIAS = 0.5  # BM25's b; its k1 is 1


class Matches:
    """Scores are by place in the catalogue, best first, and are scaled so that the best is 1."""

    def __init__(self, query: Query, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._uses = self._affordable_uses(query.words | query.names)
        self._weights = self._weigh(query.words)
        self.words = self._by_passage(self._weights)
        self.entities = self._by_passage(self._weigh(query.names))
        self.sessions = self._by_session()
        self.best_in_session = {catalogue.session_of[place]: score for place, score in reversed(self.words.items())}

    def _affordable_uses(self, wanted: Counter[str]) -> dict[str, dict[int, int]]:
        counts, left = self._catalogue.index.postings.counts(wanted), _MOST_USES
        uses: dict[str, dict[int, int]] = {}
        for term in sorted(counts, key=counts.__getitem__):
            # The counts take in every thread. Where this branch is a small part of that, so are its uses.
            if uses and min(counts[term], len(self._catalogue.passages) // 2) > left:
                break
            if found := self._catalogue.uses(term):
                uses[term], left = found, left - len(found)
        return uses

    def _weigh(self, wanted: Counter[str]) -> dict[str, float]:
        passages = len(self._catalogue.passages)
        return {
            term: rarity(len(self._uses[term]), passages) * (1 + math.log(times))
            for term, times in wanted.items()
            if term in self._uses
        }

    def _by_passage(self, weights: Mapping[str, float]) -> dict[int, float]:
        lengths, scores = self._catalogue.length_of, defaultdict[int, float](float)
        slope = _LENGTH_BIAS * len(lengths) / max(1, self._catalogue.terms)
        for term, weight in weights.items():
            for place, count in self._uses[term].items():
                scores[place] += weight * count / (count + 1 - _LENGTH_BIAS + slope * lengths[place])
        return scaled(scores)

    def _by_session(self) -> dict[str, float]:
        scores = defaultdict[str, float](float)
        for term in self._weights:
            holders = Counter(map(self._catalogue.session_of.__getitem__, self._uses[term]))
            weight = rarity(len(holders), len(self._catalogue.sessions))
            for session, count in holders.items():
                scores[session] += weight * count / (count + 1)
        return scaled(scores)


def rarity(holders: int, everything: int) -> float:
    return math.log(1 + (everything - holders + 0.5) / (holders + 0.5))


def scaled(scores: Mapping[K, float]) -> dict[K, float]:
    """Of equal scores, the one that was added last comes first."""
    order = sorted(scores, key=scores.__getitem__)[: -_KEPT - 1 : -1]
    return {key: scores[key] / (scores[order[0]] or 1) for key in order}
