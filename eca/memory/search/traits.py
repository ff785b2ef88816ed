"""The traits of a passage that do not depend on the query. They are stored as the bits of one integer."""

import re

from eca.memory.events import MemoryEvent
from eca.memory.search.entities import ERROR

DATED = 1  # says when something happened
PERSONAL = 2  # is more about its speaker than about the listener
SPECIFIC = 4  # has a name, a number or a quotation
QUESTION = 8  # ends with a question
CODE = 16
FAILURE = 32  # shows why a command failed

_WHEN = re.compile(
    r"\b(yesterday|tomorrow|tonight|today|ago|recently|since|just|(last|next|this|past) (\w+day|week|weekend|month|"
    r"year|night|morning|spring|summer|autumn|fall|winter|mon|tues?|wed|thur?s?|fri|sat|sun)|(19|20)\d\d)\b",
    re.IGNORECASE,
)
_SELF = re.compile(r"\b(I|[Mm]y|[Ww]e|[Oo]ur)\b")
_LISTENER = re.compile(r"\b[Yy]our?\b")
_SPECIFIC_DETAIL = re.compile(r'[a-z,] [A-Z][a-z]+ |\d|"')
_STATEMENT = re.compile(r"^[ \t\d]*(if|for|return|def|fn|func|function) ", re.MULTILINE)
_FAILURE_TEXT = re.compile(rf"\bFAIL(ED)?\b|\b(error|panic|fatal)\b[:\[]|{ERROR.pattern}:")


def traits(event: MemoryEvent, passage: str) -> int:
    if not event.is_message:
        failure = (event.failed or event.kind == "test") and _FAILURE_TEXT.search(passage)
        return (CODE if _STATEMENT.search(passage) else 0) | (FAILURE if failure else 0)
    return (
        (DATED if _WHEN.search(passage) else 0)
        | (PERSONAL if len(_SELF.findall(passage)) > len(_LISTENER.findall(passage)) else 0)
        | (SPECIFIC if _SPECIFIC_DETAIL.search(passage) else 0)
        | (QUESTION if re.search(r"[?\uff1f][^.!]*$", passage[-300:]) else 0)
    )
