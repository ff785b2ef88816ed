"""What an evaluation found. These classes are the archive's format: add fields with defaults, and never change one."""

from datetime import datetime

from pydantic import BaseModel

from eca.config.harness import Lineage


class Measured(Lineage, frozen=True):
    genes_hash: str


class Trial(BaseModel):
    task: str
    attempt: int = 1
    passed: bool | None  # None where another program does the scoring
    status: str = ""  # how the thread itself ended
    steps: int | None = None
    tokens: int | None = None
    cost: float | None = None
    thread: str = ""

    @property
    def is_falsely_verified(self) -> bool:
        return self.status == "verified" and self.passed is False


class Results(BaseModel):
    suite: str
    suite_hash: str = ""  # of its tasks; results are compared only if it is the same
    model: str
    options: dict[str, bool | float | str] = {}  # likewise: flags that could change a score
    harness: Measured
    began: datetime
    trials: list[Trial] = []


class Annotation(BaseModel):
    task: str
    tag: str
    note: str = ""
