"""How much each passage is worth to a query, for the room that it takes: a weighted sum of signals."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from operator import mul
from typing import NamedTuple

from eca.memory.facts import Fact
from eca.memory.search.catalogue import Catalogue, Passage
from eca.memory.search.matching import Matches, rarity, scaled
from eca.memory.search.query import Query
from eca.memory.search.terms import terms
from eca.memory.search.traits import ASKS, CODE, DATED, FAILURE, PERSONAL, SPECIFIC


class Clues(NamedTuple):
    """Each field's default is its weight, in log-odds. The first word of its name is the signal that it adds to."""

    words: float = 3.3
    entities: float = 0.8
    neighbours_question: float = 1.6  # the message that this one answers matches
    neighbours_best: float = 1.0
    session_whole: float = 2.0
    session_best: float = 1.6
    speaker_other: float = -2.6  # the query names someone else
    speaker_assistant: float = -0.9  # its words are weaker evidence than the user's or a tool's, unless asked for
    time_within: float = 2.3
    time_soon_after: float = 2.6
    time_told: float = 0.8  # the query asks when, and the passage says
    time_recent: float = 2.8  # for a tool's output, which goes out of date
    substance_dated: float = 0.4
    substance_personal: float = 0.7
    substance_specific: float = 0.8
    substance_asks: float = -0.3
    substance_code: float = 1.5
    failure: float = 3.0
    meaning_own: float = 4.5
    meaning_question: float = 1.5
    meaning_neighbours: float = 2.2
    meaning_session: float = 1.5
    length: float = -1.0


WEIGHTS = Clues()
_SIGNALS = [name.partition("_")[0] for name in Clues._fields]
_BEST = 100  # by each of words, entities and meaning
_CANDIDATES = 700
_LONGEST_SESSION = 60
_TOLD_WITHIN_SECONDS = 8 * 86_400  # people tell of a thing some days after it happened
_LABEL_CHARS = 20
_BROAD_QUERY = 15  # terms
_SHORT = 70  # a passage gains nothing by being shorter: it has less to say


class Ranked(NamedTuple):
    passage: Passage
    clues: Clues

    @property
    def signals(self) -> dict[str, float]:
        totals = defaultdict[str, float](float)
        for signal, weight, clue in zip(_SIGNALS, WEIGHTS, self.clues, strict=True):
            totals[signal] += weight * clue
        return {signal: total for signal, total in totals.items() if total}

    @property
    def is_related(self) -> bool:
        """Whether anything ties it to the query, beyond its session and its speaker."""
        clues = self.clues
        return bool(
            clues.words or clues.entities or clues.neighbours_best or clues.time_within or clues.meaning_own > 0.2
        )


def rank(query: Query, catalogue: Catalogue, meaning: Mapping[int, float]) -> list[Ranked]:
    """Best first. `meaning` is the embedder's judgement by place, nearest first, if there is one."""
    scorer = _Scorer(query, catalogue, meaning)
    ranked = [Ranked(catalogue.passages[place], scorer.clues(place)) for place in scorer.candidates()]
    return sorted(ranked, key=lambda each: (sum(map(mul, WEIGHTS, each.clues)), each.passage.id), reverse=True)


def rank_facts(query: Query, facts: Sequence[Fact]) -> Iterator[tuple[Fact, dict[str, float]]]:
    """Best first, then newest first. One that does not match has no signals."""
    held = [query.words.keys() & terms(f"{fact.key} {fact.content}") for fact in facts]
    holders = Counter(term for each in held for term in each)
    scores = scaled({place: sum(rarity(holders[term], len(facts)) for term in each) for place, each in enumerate(held)})
    for place, score in scores.items():
        yield facts[place], {"words": WEIGHTS.words * score} if score else {}


class _Scorer:
    def __init__(self, query: Query, catalogue: Catalogue, meaning: Mapping[int, float]) -> None:
        self._query, self._catalogue, self._passages, self._meaning = query, catalogue, catalogue.passages, meaning
        self._matches = Matches(query, catalogue)
        # A whole task matches much, and is best served by recent code and failures. A few words ask for just those.
        self._breadth = min(1, len(query.words) / _BROAD_QUERY) ** 2
        if meaning and not all(passage.is_message for passage in self._passages):
            # The embedder knows prose, and for a whole task would put talk about the code before the code.
            self._meaning = meaning = {place: near * (1 - self._breadth) for place, near in meaning.items()}
        self._start, self._end = query.period.timestamps if query.period else (math.inf, math.inf)
        self._nearest_in_session = {catalogue.session_of[place]: meaning[place] for place in reversed([*meaning])}

    def candidates(self) -> set[int]:
        """The best matches and their neighbours, then the messages of the sessions that are timely or match best."""
        matches, sessions = self._matches, self._catalogue.sessions
        scored = (matches.words, matches.entities, self._meaning)
        best = [place for scores in scored for place in islice(scores, _BEST)]
        found = {near for place in best for near in (place, *self._around(place))}
        timely = (
            [name for name, places in sessions.items() if self._is_timely(self._passages[places[0]])]
            if self._query.period
            else []
        )
        matching = islice(matches.sessions, _BEST)
        others = list(sessions) if best and len(self._passages) < _CANDIDATES else []
        for number, name in enumerate([*timely[-6:], *matching, *others]):
            if number >= len(timely[-6:]) + 2 and len(found) >= _CANDIDATES:
                break
            found.update(place for place in sessions[name][-_LONGEST_SESSION:] if self._passages[place].is_message)
        return found

    def clues(self, place: int) -> Clues:
        query, matches, passage = self._query, self._matches, self._passages[place]
        words, traits, around = matches.words.get(place, 0) ** 0.7, passage.traits, self._around(place)
        question = place - 1 if place - 1 in around and self._passages[place - 1].traits & ASKS else -1
        is_assistant = passage.kind == "assistant" and not passage.speaker
        return Clues(
            words=words,
            entities=matches.entities.get(place, 0),
            neighbours_question=matches.words.get(question, 0),
            neighbours_best=max([matches.words.get(near, 0) for near in around], default=0),
            session_whole=matches.sessions.get(passage.session, 0),
            session_best=matches.best_in_session.get(passage.session, 0),
            speaker_other=query.doubts(passage.speaker),
            speaker_assistant=is_assistant and not query.asks_the_assistant,
            time_within=self._start <= passage.at < self._end,
            time_soon_after=self._is_timely(passage),
            time_told=query.asks_when and bool(traits & DATED),
            time_recent=0
            if passage.is_message
            else max(self._breadth, 0.1) * words**0.5 * (place / len(self._passages)) ** 3,
            substance_dated=bool(traits & DATED),
            substance_personal=bool(traits & PERSONAL),
            substance_specific=bool(traits & SPECIFIC),
            substance_asks=bool(traits & ASKS),
            substance_code=self._breadth * bool(traits & CODE),
            failure=max(self._breadth, 0.3) * bool(traits & FAILURE),
            meaning_own=self._meaning.get(place, 0),
            meaning_question=self._meaning.get(question, 0),
            meaning_neighbours=max([self._meaning.get(near, 0) for near in around], default=0),
            meaning_session=self._nearest_in_session.get(passage.session, 0),
            length=math.log((max(passage.stop - passage.start, _SHORT) + _LABEL_CHARS) / (_SHORT + _LABEL_CHARS)),
        )

    def _around(self, place: int) -> list[int]:
        sessions, near = self._catalogue.session_of, (place - 2, place - 1, place + 1, place + 2)
        return [each for each in near if 0 <= each < len(sessions) and sessions[each] == sessions[place]]

    def _is_timely(self, passage: Passage) -> bool:
        return self._start <= passage.at < self._end + _TOLD_WITHIN_SECONDS
