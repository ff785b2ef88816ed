"""The results of an evaluation.

These classes define the archive's file format. Give any new field a default, and never change an existing field.
"""

from datetime import datetime

from pydantic import BaseModel

from eca.config.harness import Lineage


class MeasuredHarness(Lineage, frozen=True):
    """The identity of the harness that was evaluated: its lineage and the hash of its settings."""

    genes_hash: str


class Trial(BaseModel):
    """The outcome of one attempt at one task."""

    task: str
    attempt: int = 1
    passed: bool | None  # None if another program, such as SWE-bench's, does the scoring
    status: str = ""  # the status with which the thread ended
    steps: int | None = None  # model requests
    tokens: int | None = None
    cost: float | None = None
    thread: str = ""
    proof: str = ""  # the level of the thread's proof

    @property
    def is_falsely_verified(self) -> bool:
        """Whether the thread ended as verified although the hidden tests failed."""
        return self.status == "verified" and self.passed is False


class Results(BaseModel):
    """All the trials of one evaluation run, with the conditions under which they ran."""

    suite: str
    suite_hash: str = ""  # the hash of the suite's tasks; results are compared only if it matches
    model: str
    options: dict[str, bool | float | str] = {}  # flags that could change a score; these must match too
    harness: MeasuredHarness
    began: datetime
    trials: list[Trial] = []


class Annotation(BaseModel):
    """A failure mode that a person has tagged a recorded task with."""

    task: str
    tag: str
    note: str = ""
