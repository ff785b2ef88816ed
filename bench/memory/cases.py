"""The types of a benchmark case: a history to ingest, and the questions to ask about it."""

from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True)
class Turn:
    role: str  # user, assistant or tool
    text: str
    speaker: str | None = None
    at: datetime | None = None
    session: str | None = None
    command: str = ""
    exit_code: int | None = None


@dataclass(frozen=True)
class Question:
    query: str
    evidence: list[str]  # texts that the context should contain in full
    answer: str = ""
    group: str = ""  # each group of questions is scored in its own row


@dataclass(frozen=True)
class Case:
    name: str
    turns: list[Turn]
    questions: list[Question] = field(default_factory=list)
    claims_done: bool = False  # the agent tries to finish after its last turn
