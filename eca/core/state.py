"""What a checkpoint holds. It stays small: the conversation is in the log, which `head` points into."""

from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

# An alias is the key under which a field is stored.
_ALIASED = ConfigDict(validate_by_name=True, serialize_by_alias=True)


class Mode(StrEnum):
    CODE = "code"
    PLAN = "plan"
    CHAT = "chat"


class Status(StrEnum):
    VERIFIED = "verified"
    ANSWERED = "answered"
    UNVERIFIED = "unverified"
    FAILED = "failed"
    BLOCKED = "blocked"
    LIMIT = "limit"
    WAITING = "waiting"
    ERROR = "error"
    INTERRUPTED = "interrupted"
    RUNNING = "running"
    QUEUED = "queued"


class Ruling(StrEnum):
    """What `screen` decided about a call, and so where it goes."""

    RUN = "run"
    APPROVE = "approve"
    PROPOSE = "propose"
    ASK = "ask"
    SUBMIT = "submit"
    REPEAT = "repeat"
    REFUSE = "refuse"


TodoStatus = Literal["pending", "in_progress", "completed", "skipped"]


class Todo(BaseModel):
    id: int
    content: str
    status: TodoStatus = "pending"

    @property
    def is_open(self) -> bool:
        return self.status in ("pending", "in_progress")

    def __str__(self) -> str:
        return f"{self.id}. [{self.status}] {self.content}"


class Phase(BaseModel):
    title: str
    todos: list[str]


class Claim(BaseModel):
    """The model's word that it has finished, which the gate weighs."""

    summary: str
    evidence: str = ""
    command: str = ""
    unverified_reason: str = ""
    blocked_reason: str = ""


class Waiting(BaseModel):
    """What a person is asked."""

    kind: Literal["phase", "tool", "question"]
    prompt: str
    options: list[str] = []
    reason: str = ""
    detail: str = ""
    rules: list[str] = []  # what answering "always" would allow
    step: int | None = None  # at which the thread waits; set only for front ends, which pass it back with the answer

    @property
    def is_numbered(self) -> bool:
        """Whether the options are shown with positions. These would mislead beside options that are numbers."""
        return not any(option.lstrip(" +-$v")[:1].isdigit() for option in self.options)

    def as_interrupt(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"step"})

    def chosen(self, typed: str) -> str:
        """The answer that someone means by `typed`, when they have been shown the options."""
        by_position = {str(number): option for number, option in enumerate(self.options, 1)}
        return by_position.get(typed.strip(), typed) if self.is_numbered else typed


class Ending(BaseModel):
    status: Status
    reason: str = ""


class Usage(BaseModel):
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None  # in US dollars, where a price is known
    estimated: bool = False  # the endpoint reported none

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        unpriced = self.cost is None and other.cost is None
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost=None if unpriced else (self.cost or 0) + (other.cost or 0),
            estimated=self.estimated or other.estimated,
        )


class Repetition(BaseModel):
    fingerprint: str
    what: str
    advice: str  # for the model


class OpenCall(BaseModel):
    """The call that is on its way from `screen` to `record`."""

    index: int
    ruling: Ruling
    reads_only: bool = False
    repetition: Repetition | None = None


class Task(BaseModel):
    """One request of the user's, from its text to its outcome. Numbers that name a record are ids in the log."""

    model_config = _ALIASED

    request: int
    agent: str = ""  # one that the request calls on, for this task alone
    first_todo: int = 1
    briefed: bool = False
    acting: bool = False
    changed: int = 0
    unwatched: bool = False  # a command ran while the workspace was too large for snapshots

    steps: int = 0
    usage: Usage = Usage()

    pending: list[int] = []  # positions in the latest reply
    calls_cancelled: bool = Field(
        default=False, alias="withdrawn"
    )  # the user has since rejected their plan, or changed course
    objected: bool = False  # the user has rejected a call of that reply
    call: OpenCall | None = None
    waiting: Waiting | None = None

    phase: str | None = None
    phases_left: list[Phase] = []

    claim: Claim | None = None
    check: str = ""
    must_check: bool = False  # the check was given with the task, so it runs even if nothing changed
    checked: int | None = None
    repairs: int = 0
    todo_refusals: int = 0

    needs_compaction: bool = Field(default=False, alias="crowded")  # the next request would not fit the window
    bad_replies: int = 0
    reminded: list[str] = []
    loops: list[str] = []  # fingerprints of the repetitions that the model was told about

    ending: Ending | None = None

    @property
    def touched_files(self) -> bool:
        return bool(self.changed) or self.unwatched


class State(BaseModel):
    model_config = _ALIASED

    version: int
    after: str | None = None  # the node whose edges lead on from here; None leads to the start
    head: int
    options: str  # digests of stored values, like `harness` and `snapshot`
    harness: str
    snapshot: str | None = None
    agent: str = ""  # the thread's, by name
    persona: str | None = None  # digest of the agent in force; empty once there has been one and is none
    extensions: int | None = Field(default=None, alias="equipment")  # the record
    instructions: str = Field(default="", alias="orders")  # digest of the mode and rules that the model was last told
    former_workspaces: list[str] = []  # which the history names, from before a fork or a move
    windows: dict[str, int] = {}  # as overflows have shown them, by model
    todos: list[Todo] = []
    task: Task

    def screen_again(self) -> None:
        """Put the call that was just screened back in the queue, as when the rules have changed since."""
        task = self.task
        assert task.call
        task.pending.insert(0, task.call.index)
        task.call = task.waiting = task.claim = None
        self.after = "record"

    @property
    def open_todos(self) -> list[Todo]:
        """Those of this task. Leftovers of an earlier one do not hold up a new request."""
        return [todo for todo in self.todos if todo.is_open and todo.id >= self.task.first_todo]

    @property
    def needs_check(self) -> bool:
        """Whether the claim stands or falls by a check. Undoing the changes does not excuse one that failed."""
        task = self.task
        if task.claim is None or task.claim.blocked_reason or self.open_todos:
            return False
        return task.touched_files or task.repairs > 0 or (task.must_check and not task.phases_left)
