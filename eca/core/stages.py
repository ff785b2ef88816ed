"""The records that a workflow writes about its stages. Like those in `records.py`, they are a storage format."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel

from eca.core.records import Evidence, FileChanges, OwnedChange, Proof, Record
from eca.core.state import Usage


class StageCommand(Evidence, kind="stage_command"):
    """The result of a stage's own command."""

    output: str = ""  # the digest of what later stages get


class StageWork(Evidence, kind="stage_work"):
    """What a stage's thread did in the workflow's folder, up to its record `through`.

    `changes` is the sum of `parts`. A rewind needs the parts, to tell the user's edits from the changes around them.
    """

    stage: str
    thread: str
    through: int
    parts: list[FileChanges] = []
    edited_files: list[str] = []  # those that file tools or merges changed
    usage: Usage = Usage()

    def owned_changes(self) -> Iterable[OwnedChange]:
        return (each._replace(record=self.id) for part in self.parts for each in part.owned_changes())


class StageResult(BaseModel):
    """One visit of a stage, as a result lists it."""

    id: str
    status: Literal["passed", "failed"]
    thread: str | None = None
    seconds: float = 0  # from start to end, with any wait for a person
    usage: Usage = Usage()


class Visit(Record, kind="visit"):
    """How one visit of a stage ended."""

    stage: str
    passed: bool
    reason: str = ""  # why it failed
    output: str = ""  # a digest; empty if there is no output
    thread: str | None = None
    check: str = ""  # the command of its check, if it has one
    check_passed: bool | None = None  # on the files as the stage left them; None if that is not known
    proof: Proof | None = None
    warnings: list[str] = []
    seconds: float = 0
    usage: Usage = Usage()

    @property
    def result(self) -> StageResult:
        status: Literal["passed", "failed"] = "passed" if self.passed else "failed"
        return StageResult(id=self.stage, status=status, thread=self.thread, seconds=self.seconds, usage=self.usage)


class Snapshot(FileChanges, kind="snapshot"):
    """The files when a workflow ends or goes on again. Someone may have edited them since its last stage."""


class Forbidden(Record, kind="forbidden"):
    """The mode, a deny rule or the guard does not allow a stage's command."""

    reason: str


class StrayChanges(Record, kind="stray_changes"):
    """The files outside a stage's `writes` that it has changed, and that have not been put back."""

    paths: list[str]
