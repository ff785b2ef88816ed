"""Scores each passage and each session against a query with BM25, using only the catalogue's own statistics."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import TypeVar

from eca.memory.search.catalogue import Catalogue
from eca.memory.search.query import Query

K = TypeVar("K")

_MAX_POSTINGS = 12_000  # per query
_MAX_SCORES = 2000
_LENGTH_BIAS = 0.5  # BM25's b; its k1 is 1


class Matches:
    """A query's BM25 scores. They are keyed by position in the catalogue, best first, and scaled so the best is 1."""

    def __init__(self, query: Query, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._frequencies = self._load_frequencies(query.words | query.names)
        self._weights = self._weigh(query.words)
        self.words = self._by_passage(self._weights)
        self.entities = self._by_passage(self._weigh(query.names))
        self.sessions = self._by_session()
        self.best_in_session = {
            catalogue.session_of[position]: score for position, score in reversed(self.words.items())
        }

    def _load_frequencies(self, wanted: Counter[str]) -> dict[str, dict[int, int]]:
        """Load the terms' frequencies, rarest term first, up to `_MAX_POSTINGS`.

        The commonest terms are the ones left out, since they cost the most and say the least.
        """
        counts, budget = self._catalogue.index.postings.counts(wanted), _MAX_POSTINGS
        frequencies: dict[str, dict[int, int]] = {}
        for term in sorted(counts, key=counts.__getitem__):
            # The counts cover every thread, so cap them by this branch's size, which may be far smaller.
            if frequencies and min(counts[term], len(self._catalogue.passages) // 2) > budget:
                break
            if found := self._catalogue.frequencies(term):
                frequencies[term], budget = found, budget - len(found)
        return frequencies

    def _weigh(self, wanted: Counter[str]) -> dict[str, float]:
        passages = len(self._catalogue.passages)
        return {
            term: idf(len(self._frequencies[term]), passages) * (1 + math.log(times))
            for term, times in wanted.items()
            if term in self._frequencies
        }

    def _by_passage(self, weights: Mapping[str, float]) -> dict[int, float]:
        lengths, scores = self._catalogue.length_of, defaultdict[int, float](float)
        slope = _LENGTH_BIAS * len(lengths) / max(1, self._catalogue.terms)
        for term, weight in weights.items():
            for position, count in self._frequencies[term].items():
                scores[position] += weight * count / (count + 1 - _LENGTH_BIAS + slope * lengths[position])
        return normalised(scores)

    def _by_session(self) -> dict[str, float]:
        scores = defaultdict[str, float](float)
        for term in self._weights:
            per_session = Counter(map(self._catalogue.session_of.__getitem__, self._frequencies[term]))
            weight = idf(len(per_session), len(self._catalogue.sessions))
            for session, count in per_session.items():
                scores[session] += weight * count / (count + 1)
        return normalised(scores)


def idf(containing: int, total: int) -> float:
    """Return the inverse document frequency of a term that occurs in `containing` out of `total` documents."""
    return math.log(1 + (total - containing + 0.5) / (containing + 0.5))


def normalised(scores: Mapping[K, float]) -> dict[K, float]:
    """Return the highest scores, best first, scaled so that the best is 1. On a tie, the one added last comes first."""
    order = sorted(scores, key=scores.__getitem__)[: -_MAX_SCORES - 1 : -1]
    return {key: scores[key] / (scores[order[0]] or 1) for key in order}
