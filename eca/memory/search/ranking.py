"""Ranks passages for a query by a weighted sum of features, which includes a penalty for length."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from operator import mul
from typing import NamedTuple

from eca.memory.facts import Fact
from eca.memory.search.catalogue import Catalogue, Passage
from eca.memory.search.matching import Matches, idf, normalised
from eca.memory.search.query import Query
from eca.memory.search.terms import terms
from eca.memory.search.traits import CODE, DATED, FAILURE, PERSONAL, QUESTION, SPECIFIC


class Features(NamedTuple):
    """The features by which a passage is ranked.

    Each field's default is its weight, in log-odds. The first word of a field's name is the signal that the field adds
    to.
    """

    words: float = 3.3
    entities: float = 0.8
    neighbours_question: float = 1.6  # the question that this message answers matches the query
    neighbours_best: float = 1.0
    session_whole: float = 2.0
    session_best: float = 1.6
    speaker_other: float = -2.6  # the query names someone else
    speaker_assistant: float = -0.9  # weaker evidence than the user or a tool, unless the query asks what it said
    time_within: float = 2.3
    time_soon_after: float = 2.6
    time_stated: float = 0.8  # the query asks when, and the passage mentions a time
    time_recent: float = 2.8  # for a tool's output, which goes out of date
    substance_dated: float = 0.4
    substance_personal: float = 0.7
    substance_specific: float = 0.8
    substance_question: float = -0.3
    substance_code: float = 1.5
    failure: float = 3.0
    meaning_own: float = 4.5
    meaning_question: float = 1.5
    meaning_neighbours: float = 2.2
    meaning_session: float = 1.5
    length: float = -1.0


WEIGHTS = Features()
_SIGNALS = [name.partition("_")[0] for name in Features._fields]
_TOP_MATCHES = 100  # taken from each of the word, entity and meaning scores
_MAX_CANDIDATES = 700
_MAX_SESSION_PASSAGES = 60
_REPORT_DELAY_SECONDS = 8 * 86_400  # people mention an event some days after it happened
_LABEL_CHARS = 20
_BROAD_QUERY_TERMS = 15
_MIN_LENGTH_CHARS = 70  # a shorter passage gets no further bonus, since it also says less


class Ranked(NamedTuple):
    passage: Passage
    features: Features

    @property
    def signals(self) -> dict[str, float]:
        """The passage's score, broken down by signal."""
        totals = defaultdict[str, float](float)
        for signal, weight, value in zip(_SIGNALS, WEIGHTS, self.features, strict=True):
            totals[signal] += weight * value
        return {signal: total for signal, total in totals.items() if total}

    @property
    def is_related(self) -> bool:
        """Whether anything other than its session and its speaker relates the passage to the query."""
        features = self.features
        return bool(
            features.words
            or features.entities
            or features.neighbours_best
            or features.time_within
            or features.meaning_own > 0.2
        )


def rank(query: Query, catalogue: Catalogue, similarity: Mapping[int, float]) -> list[Ranked]:
    """Rank the passages, best first.

    `similarity` holds the embedder's scores by position, most similar first. It is empty if there is no embedder.
    """
    scorer = _Scorer(query, catalogue, similarity)
    ranked = [Ranked(catalogue.passages[position], scorer.features(position)) for position in scorer.candidates()]
    return sorted(ranked, key=lambda each: (sum(map(mul, WEIGHTS, each.features)), each.passage.id), reverse=True)


def rank_facts(query: Query, facts: Sequence[Fact]) -> Iterator[tuple[Fact, dict[str, float]]]:
    """Yield each fact with its signals, best first and then newest first. A fact that does not match has none."""
    matched = [query.words.keys() & terms(f"{fact.key} {fact.content}") for fact in facts]
    fact_counts = Counter(term for each in matched for term in each)
    scores = normalised(
        {position: sum(idf(fact_counts[term], len(facts)) for term in each) for position, each in enumerate(matched)}
    )
    for position, score in scores.items():
        yield facts[position], {"words": WEIGHTS.words * score} if score else {}


class _Scorer:
    def __init__(self, query: Query, catalogue: Catalogue, similarity: Mapping[int, float]) -> None:
        self._query, self._catalogue, self._passages, self._similarity = (
            query,
            catalogue,
            catalogue.passages,
            similarity,
        )
        self._matches = Matches(query, catalogue)
        # A long query, such as a whole task, matches many passages, so recent code and failures get more weight.
        # A short query asks for exactly its words.
        self._breadth = min(1, len(query.words) / _BROAD_QUERY_TERMS) ** 2
        if similarity and not all(passage.is_message for passage in self._passages):
            # The embedder is trained on prose, so for a long query it would rank talk about code above the code.
            self._similarity = similarity = {
                position: score * (1 - self._breadth) for position, score in similarity.items()
            }
        self._start, self._end = query.period.timestamps if query.period else (math.inf, math.inf)
        self._nearest_in_session = {
            catalogue.session_of[position]: similarity[position] for position in reversed([*similarity])
        }

    def candidates(self) -> set[int]:
        """Choose the positions to score.

        These are the best matches and their neighbours, then the messages of the sessions that are in the query's
        period or that match best.
        """
        matches, sessions = self._matches, self._catalogue.sessions
        scored = (matches.words, matches.entities, self._similarity)
        best = [position for scores in scored for position in islice(scores, _TOP_MATCHES)]
        found = {near for position in best for near in (position, *self._neighbours(position))}
        in_period = (
            [
                name
                for name, positions in sessions.items()
                if self._is_in_or_soon_after_period(self._passages[positions[0]])
            ]
            if self._query.period
            else []
        )
        matching = islice(matches.sessions, _TOP_MATCHES)
        others = list(sessions) if best and len(self._passages) < _MAX_CANDIDATES else []
        for number, name in enumerate([*in_period[-6:], *matching, *others]):
            if number >= len(in_period[-6:]) + 2 and len(found) >= _MAX_CANDIDATES:
                break
            found.update(
                position for position in sessions[name][-_MAX_SESSION_PASSAGES:] if self._passages[position].is_message
            )
        return found

    def features(self, position: int) -> Features:
        query, matches, passage = self._query, self._matches, self._passages[position]
        words, traits, neighbours = matches.words.get(position, 0) ** 0.7, passage.traits, self._neighbours(position)
        question = position - 1 if position - 1 in neighbours and self._passages[position - 1].traits & QUESTION else -1
        is_assistant = passage.kind == "assistant" and not passage.speaker
        return Features(
            words=words,
            entities=matches.entities.get(position, 0),
            neighbours_question=matches.words.get(question, 0),
            neighbours_best=max([matches.words.get(near, 0) for near in neighbours], default=0),
            session_whole=matches.sessions.get(passage.session, 0),
            session_best=matches.best_in_session.get(passage.session, 0),
            speaker_other=query.speaker_mismatch(passage.speaker),
            speaker_assistant=is_assistant and not query.asks_the_assistant,
            time_within=self._start <= passage.at < self._end,
            time_soon_after=self._is_in_or_soon_after_period(passage),
            time_stated=query.asks_when and bool(traits & DATED),
            time_recent=0
            if passage.is_message
            else max(self._breadth, 0.1) * words**0.5 * (position / len(self._passages)) ** 3,
            substance_dated=bool(traits & DATED),
            substance_personal=bool(traits & PERSONAL),
            substance_specific=bool(traits & SPECIFIC),
            substance_question=bool(traits & QUESTION),
            substance_code=self._breadth if traits & CODE else 0,
            failure=max(self._breadth, 0.3) if traits & FAILURE else 0,
            meaning_own=self._similarity.get(position, 0),
            meaning_question=self._similarity.get(question, 0),
            meaning_neighbours=max([self._similarity.get(near, 0) for near in neighbours], default=0),
            meaning_session=self._nearest_in_session.get(passage.session, 0),
            length=math.log(
                (max(passage.stop - passage.start, _MIN_LENGTH_CHARS) + _LABEL_CHARS)
                / (_MIN_LENGTH_CHARS + _LABEL_CHARS)
            ),
        )

    def _neighbours(self, position: int) -> list[int]:
        sessions, near = self._catalogue.session_of, (position - 2, position - 1, position + 1, position + 2)
        return [each for each in near if 0 <= each < len(sessions) and sessions[each] == sessions[position]]

    def _is_in_or_soon_after_period(self, passage: Passage) -> bool:
        return self._start <= passage.at < self._end + _REPORT_DELAY_SECONDS
