"""What a query asks for."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

from eca.core.text import head_and_tail, valid_unicode
from eca.memory.search.periods import Period, period_in
from eca.memory.search.terms import name_term, terms

_LONGEST = 20_000
_NAME = re.compile(r"\w[\w./-]*\w")
_LOOKS_LIKE_CODE = re.compile(r"[_./]|[a-z][A-Z]")
_WHEN = re.compile(r"\b(when|how long|(what|which) (year|month|day|date))\b", re.IGNORECASE)
_YOU_SAID = re.compile(r"\byou (had |have |once )?(\w+ed|said|told|gave|wrote|made|found)\b|\bdid you\b", re.IGNORECASE)


@dataclass(frozen=True)
class Query:
    text: str
    words: Counter[str]
    names: Counter[str]
    speakers: list[str]  # those whom it names, in order
    period: Period | None
    asks_when: bool
    asks_the_assistant: bool

    @classmethod
    def parse(cls, text: str, speakers: Collection[str] = (), today: date | None = None) -> "Query":
        text = head_and_tail(valid_unicode(text), _LONGEST)
        words, by_name = Counter(terms(text)), defaultdict(list)
        for speaker in sorted(speakers):
            for first in terms(speaker)[:1]:
                by_name[first].append(speaker)
        named = [speaker for term in words for speaker in by_name.get(term, ())]
        # A speaker's name mostly occurs where someone else addresses them.
        others = words - Counter({term: words[term] for speaker in named for term in terms(speaker)})
        return cls(
            text=text,
            words=others or words,
            names=Counter(name_term(each) for name in _NAME.findall(text) for each in _readings(name)),
            speakers=named,
            period=period_in(text, today or date.today()),
            asks_when=bool(_WHEN.search(text)),
            asks_the_assistant=bool(_YOU_SAID.search(text)),
        )

    @property
    def as_spoken(self) -> str:
        """As its subject would put it: "What does Ann paint?" is nearest to "I paint..."."""
        return re.sub(rf"{any_name(self.speakers)}('s)?", lambda found: "my" if found[1] else "I", self.text)

    def doubts(self, speaker: str) -> float:
        """How far the query is about someone else. Of those that it names, the first is usually its subject."""
        if not self.speakers or speaker == self.speakers[0]:
            return 0
        return 0.4 if speaker in self.speakers else 1


def any_name(speakers: Collection[str]) -> str:
    """A pattern. With no speakers it matches nothing."""
    return rf"\b(?:{'|'.join(re.escape(each) for each in speakers if each) or '(?!)'})\b"


def _readings(name: str) -> set[str]:
    """`src/app.py` may be meant as `app.py`, and `Parser.parse` as either half."""
    return {name, name.rpartition("/")[2], *(name.split(".") if _LOOKS_LIKE_CODE.search(name) else ())}
