"""The records that a thread writes about its child threads. Like those in `records.py`, they are a storage format."""

from pydantic import BaseModel

from eca.core.files import Change
from eca.core.records import Evidence, FileChanges, Proof, Record
from eca.core.state import Mode, ProofMode, Relation, Split, Status, Usage

SUCCEEDED = (Status.VERIFIED, Status.ANSWERED, Status.UNVERIFIED)
FAILED = (Status.FAILED, Status.BLOCKED)  # a child with any other status can be continued


class StageRules(BaseModel):
    """What a workflow's stage sets for its thread, and for that thread's own children."""

    id: str
    verify: str = ""
    expects_failure: bool = False
    writes: list[str] | None = None
    model: str = ""
    mode: Mode | None = None
    proof: ProofMode | None = None
    variables: dict[str, str] = {}  # for its commands
    spent_before: Usage = Usage()  # by the workflow's other threads, which share the budget
    around_item: list[str] = []  # the parts of the task between which each item goes


class Assignment(BaseModel):
    """What one child is to do."""

    thread: str
    position: int  # of its call in the reply, of its item in the list, or among the attempts
    task: str = ""  # empty if it is the parent's own task
    item: str | None = None
    agent: str = ""
    may_write: bool = True
    stage: StageRules | None = None
    split: Split | None = None
    after: int = 0  # for a stage that is visited again in its own thread: that thread's latest record until now


class Spawn(Record, kind="spawn"):
    """The children that are about to run. It is logged first, so that a resumed parent finds the same ones."""

    relation: Relation
    children: list[Assignment]


class ChildReport(BaseModel):
    """How a child ended. It has all that the parent needs, so the parent does not depend on the child's own records."""

    thread: str
    position: int
    item: str | None = None
    status: Status
    answer: str = ""
    evidence: list[str] = []  # what it read and ran
    warnings: list[str] = []
    proof: Proof | None = None
    usage: Usage = Usage()
    through: int = 0  # the id of its latest record
    left_behind: str = ""  # says what no merge can take, and where that is
    changes: list[Change] = []
    check: str = ""  # the command, if it passed
    check_results: str | None = None  # the digest of each test's result in that check
    ending_reason: str = ""  # the warning that explains its status
    blocked_reason: str = ""
    failed_items: list[str] = []

    @property
    def why_it_failed(self) -> str:
        return next(iter(self.warnings), "It did not finish.")


class ChildReports(Record, kind="child_reports"):
    """The children of the preceding `Spawn`, once none of them can go on."""

    relation: Relation
    children: list[ChildReport]


class MergePlan(Record, kind="merge_plan"):
    """A child's changes, merged with the files as they are now. Nothing has been written yet."""

    changes: list[Change] = []
    problem: str = ""


class Merge(Evidence, kind="merge"):
    """The result of taking one child's work. If it is not `ok`, nothing was changed, and `text` says why."""

    thread: str
    through: int = 0  # the id of the child's latest record at the time


class Applied(FileChanges, kind="applied"):
    """The changes that `eca apply` took from a fork or a child."""

    thread: str
    through: int = 0  # as in `Merge`


class Attempt(BaseModel):
    thread: str
    status: Status
    proof: Proof | None = None
    chosen: bool = False
    passed_tests: int = 0  # of the other attempts' new tests
    other_tests: int = 0  # how many of those it was tried on
    changed_lines: int = 0


class Ranking(Record, kind="ranking"):
    """The attempts, and the best of them."""

    attempts: list[Attempt]
    best: list[str]  # the threads that the evidence cannot tell apart, the smallest diff first
    reason: str


class Item(BaseModel):
    item: str
    thread: str
    status: Status
    applied: bool = False
    reason: str = ""
    proof: str | None = None  # the level
    passed: bool = False  # it needs no retry


class Tally(Record, kind="tally"):
    """What became of each attempt or item of a task."""

    attempts: list[Attempt] = []
    items: list[Item] = []
    reason: str = ""  # why the chosen attempt won
