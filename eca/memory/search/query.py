"""Parses a query into the terms, names, speakers and period that it asks about."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

from eca.core.text import head_and_tail, valid_unicode
from eca.memory.search.periods import Period, period_in
from eca.memory.search.terms import name_term, terms

_MAX_QUERY_CHARS = 20_000
_NAME = re.compile(r"\w[\w./-]*\w")
_LOOKS_LIKE_CODE = re.compile(r"[_./]|[a-z][A-Z]")
_WHEN = re.compile(r"\b(when|how long|(what|which) (year|month|day|date))\b", re.IGNORECASE)
_YOU_SAID = re.compile(r"\byou (had |have |once )?(\w+ed|said|told|gave|wrote|made|found)\b|\bdid you\b", re.IGNORECASE)


@dataclass(frozen=True)
class Query:
    text: str
    words: Counter[str]
    names: Counter[str]
    speakers: list[str]  # the speakers that the query names, in order
    period: Period | None
    asks_when: bool
    asks_the_assistant: bool

    @classmethod
    def parse(cls, text: str, speakers: Collection[str] = (), today: date | None = None) -> "Query":
        text = head_and_tail(valid_unicode(text), _MAX_QUERY_CHARS)
        words, by_name = Counter(terms(text)), defaultdict(list)
        for speaker in sorted(speakers):
            for first in terms(speaker)[:1]:
                by_name[first].append(speaker)
        named = [speaker for term in words for speaker in by_name.get(term, ())]
        # Drop speakers' names from the terms: a name mostly occurs in other people's messages to that speaker.
        others = words - Counter({term: words[term] for speaker in named for term in terms(speaker)})
        return cls(
            text=text,
            words=others or words,
            names=Counter(name_term(each) for name in _NAME.findall(text) for each in _name_variants(name)),
            speakers=named,
            period=period_in(text, today or date.today()),
            asks_when=bool(_WHEN.search(text)),
            asks_the_assistant=bool(_YOU_SAID.search(text)),
        )

    @property
    def in_first_person(self) -> str:
        """The query with speakers' names replaced by "I" or "my", for the embedder.

        "What does Ann paint?" should match Ann's own "I paint...".
        """
        return re.sub(rf"{any_name(self.speakers)}('s)?", lambda found: "my" if found[1] else "I", self.text)

    def speaker_mismatch(self, speaker: str) -> float:
        """Rate from 0 to 1 how likely the query is to be about someone other than this speaker.

        The first speaker that a query names is usually its subject.
        """
        if not self.speakers or speaker == self.speakers[0]:
            return 0
        return 0.4 if speaker in self.speakers else 1


def any_name(speakers: Collection[str]) -> str:
    """Return a regex that matches any of the speakers' names. With no speakers it matches nothing."""
    return rf"\b(?:{'|'.join(re.escape(each) for each in speakers if each) or '(?!)'})\b"


def _name_variants(name: str) -> set[str]:
    """Return the names that a name may refer to: `app.py` for `src/app.py`, and either half of `Parser.parse`."""
    return {name, name.rpartition("/")[2], *(name.split(".") if _LOOKS_LIKE_CODE.search(name) else ())}
