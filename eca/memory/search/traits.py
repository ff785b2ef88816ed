"""What can be said of a passage before any query is known. These are bits of one stored number."""

import re

from eca.memory.events import MemoryEvent
from eca.memory.search.entities import ERROR

DATED = 1  # says when something happened
PERSONAL = 2  # is more about its speaker than about the listener
SPECIFIC = 4  # has a name, a number or a quotation
ASKS = 8
CODE = 16
FAILURE = 32  # shows why a command failed

_WHEN = re.compile(
    r"\b(yesterday|tomorrow|tonight|today|ago|recently|since|just|(last|next|this|past) (\w+day|week|weekend|month|"
    r"year|night|morning|spring|summer|autumn|fall|winter|mon|tues?|wed|thur?s?|fri|sat|sun)|(19|20)\d\d)\b",
    re.IGNORECASE,
)
_SELF = re.compile(r"\b(I|[Mm]y|[Ww]e|[Oo]ur)\b")
_LISTENER = re.compile(r"\b[Yy]our?\b")
_PARTICULAR = re.compile(r'[a-z,] [A-Z][a-z]+ |\d|"')
_STATEMENT = re.compile(r"^[ \t\d]*(if|for|return|def|fn|func|function) ", re.MULTILINE)
_TROUBLE = re.compile(rf"\bFAIL(ED)?\b|\b(error|panic|fatal)\b[:\[]|{ERROR.pattern}:")


def traits(event: MemoryEvent, passage: str) -> int:
    if not event.is_message:
        failure = (event.failed or event.kind == "test") and _TROUBLE.search(passage)
        return CODE * bool(_STATEMENT.search(passage)) | FAILURE * bool(failure)
    return (
        DATED * bool(_WHEN.search(passage))
        | PERSONAL * (len(_SELF.findall(passage)) > len(_LISTENER.findall(passage)))
        | SPECIFIC * bool(_PARTICULAR.search(passage))
        | ASKS * bool(re.search(r"[?\uff1f][^.!]*$", passage[-300:]))
    )
