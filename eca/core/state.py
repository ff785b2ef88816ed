"""The graph's state, which each checkpoint stores. It stays small: the conversation is in the log, at `head`."""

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
    """What the `screen` node decided about a tool call, which determines the next node."""

    RUN = "run"
    APPROVE = "approve"
    PROPOSE = "propose"
    ASK = "ask"
    DELEGATE = "delegate"
    SUBMIT = "submit"
    REPEAT = "repeat"
    REFUSE = "refuse"
    DONE = "done"  # it has run, and so have its hooks


ProofMode = Literal["report", "require", "off"]
Relation = Literal["delegate", "review", "attempt", "item", "stage"]  # of a child thread to its parent
HookEvent = Literal["UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"]
MAX_ATTEMPTS = 20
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
    """The model's claim that it has finished, which the quality gate accepts or refuses."""

    summary: str
    evidence: str = ""
    command: str = ""
    tests: str = ""  # the command of the wider tests
    unverified_reason: str = ""
    blocked_reason: str = ""


class Waiting(BaseModel):
    """The question or the request for approval that a thread is waiting on."""

    kind: Literal["phase", "tool", "question"]
    prompt: str
    options: list[str] = []
    reason: str = ""
    detail: str = ""
    rules: list[str] = []  # what answering "always" would allow
    step: int | None = None  # the step at which the thread waits; set only for front ends, which send it back
    thread: str | None = Field(default=None, exclude_if=lambda thread: not thread)  # the child that asks, if one does
    gate: str | None = Field(default=None, exclude_if=lambda gate: not gate)  # the workflow's `approve` stage that asks
    command: str = Field(default="", exclude_if=lambda command: not command)  # if the user may give another
    always_asks: bool = Field(default=False, exclude_if=lambda asks: not asks)  # --yes does not approve it

    @property
    def is_numbered(self) -> bool:
        """Whether to number the options. Numbering would be confusing if any option is itself a number."""
        return not any(option.lstrip(" +-$v")[:1].isdigit() for option in self.options)

    def as_interrupt(self) -> dict[str, Any]:
        """The value to pass to LangGraph's `interrupt()`."""
        return self.model_dump(mode="json", exclude={"step"})

    def chosen(self, typed: str) -> str:
        """The option whose number the user typed, or else the typed text itself."""
        by_position = {str(number): option for number, option in enumerate(self.options, 1)}
        return by_position.get(typed.strip(), typed) if self.is_numbered else typed


class Ending(BaseModel):
    """How a task will end, once that has been decided."""

    status: Status
    reason: str = ""


class Usage(BaseModel):
    input_tokens: int = 0  # with those that were read from the provider's cache or written to it
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None  # in US dollars, where a price is known
    estimated: bool = False  # the endpoint reported no token counts

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        unpriced = self.cost is None and other.cost is None
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            cache_write_tokens=self.cache_write_tokens + other.cache_write_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost=None if unpriced else (self.cost or 0) + (other.cost or 0),
            estimated=self.estimated or other.estimated,
        )


class Repetition(BaseModel):
    """A loop that was detected in the model's tool calls."""

    fingerprint: str
    what: str
    advice: str  # for the model


class OpenCall(BaseModel):
    """The tool call that is being handled, from the `screen` node until the `record` node."""

    index: int
    ruling: Ruling
    reads_only: bool = False
    repetition: Repetition | None = None
    command: str = ""  # what the user approved in place of the call's own command


class Split(BaseModel):
    """A task that child threads carry out: as several attempts, or as one child for each item of a list."""

    relation: Relation
    attempts: int = 0
    items: str = ""  # the digest of the list
    commit_on: str | None = None  # the branch that gets a commit for each item; "" for a detached HEAD
    retry: bool = False  # those that failed are to run again
    left_to_merge: int = 0


class WorkflowState(BaseModel):
    """A task's workflow, and how far it is."""

    name: str
    definition: str  # the digest of the thread's own copy
    inputs: str  # the digest of the values that the user gave
    stage: str  # the stage to run next or, once the workflow has failed, at a retry; `end` after the last one
    since: int = 0  # the id of the last record before that stage began
    result: Literal["passed", "failed"] | None = None  # of the node that ran last, if it ended a visit
    visits: dict[str, int] = {}  # how often each stage was visited since the start or the latest retry
    latest: dict[str, int] = {}  # the id of each stage's latest `Visit` record


class Task(BaseModel):
    """The state of one user request, from its text to its outcome."""

    model_config = _ALIASED

    request: int  # the id of its `Request` record
    agent: str = ""  # an agent that the request names, used for this task only
    first_todo: int = 1  # todos with a lower id belong to earlier tasks
    briefed: bool = False
    acting: bool = False  # model requests now go through the `act` node, not `plan`
    changed: int = 0  # the number of changed files
    unwatched: bool = False  # a command ran while the workspace was too large for snapshots

    steps: int = 0  # the number of model requests
    usage: Usage = Usage()
    seconds: float = 0  # the working time, which is counted only while there is a budget for it

    pending: list[int] = []  # the positions, in the latest reply, of the calls that are still to be screened
    # True if the user has rejected the model's plan, or changed course, since the latest reply.
    calls_cancelled: bool = Field(default=False, alias="withdrawn")
    objected: bool = False  # the user has rejected one of the latest reply's calls
    call: OpenCall | None = None
    waiting: Waiting | None = None

    delegated: list[int] = []  # the positions of the latest reply's calls whose children have already run
    split: Split | None = None
    workflow: WorkflowState | None = None
    hooks: int | None = None  # the id of its `Hooks` record
    hook: HookEvent | None = None  # whose hooks are due; in a task that has ended, the one that refused its message
    stop_blocks: int = 0  # how often in a row a Stop hook has sent the model back
    review: Literal["none", "due", "read", "handled"] = "none"

    phase: str | None = None
    phases_left: list[Phase] = []

    claim: Claim | None = None
    check: str = ""
    must_check: bool = False  # the check was given with the task, so it runs even if nothing changed
    checked: int | None = None  # the id of the `Check` record for this claim
    check_failed: bool = False
    tests: str = ""  # the command of the wider tests
    proof: ProofMode = "off"
    proved: int | None = None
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
    after: str | None = None  # the node whose edges choose the next node; None means the start of the graph
    head: int  # the id of the latest record in the log
    options: str  # the digest of a blob, as are `harness` and `snapshot`
    harness: str
    snapshot: str | None = None
    agent: str = ""  # the name of the thread's agent
    persona: str | None = None  # digest of the active agent; "" if an agent was active earlier and none is now
    extensions: int | None = Field(default=None, alias="equipment")  # the id of the latest `Extensions` record
    instructions: str = Field(default="", alias="orders")  # digest of the mode and rules that the model was last told
    former_workspaces: list[str] = []  # workspaces from before a fork or a move, which the history still mentions
    windows: dict[str, int] = {}  # each model's context window, as learned from overflows
    todos: list[Todo] = []
    task: Task

    def screen_again(self) -> None:
        """Put the call that was just screened back in the queue, for example because the rules have changed."""
        task = self.task
        assert task.call
        task.pending.insert(0, task.call.index)
        task.call = task.waiting = task.claim = task.hook = None
        self.after = "record"

    @property
    def workflow(self) -> WorkflowState:
        """For code that runs only on a task that has a workflow."""
        assert self.task.workflow
        return self.task.workflow

    @property
    def open_todos(self) -> list[Todo]:
        """The unfinished todos of the current task. Todos left from an earlier task do not block this one."""
        return [todo for todo in self.todos if todo.is_open and todo.id >= self.task.first_todo]

    @property
    def needs_check(self) -> bool:
        """Whether the check must run before the claim is accepted.

        Once a check has failed, it must run again even if the model has undone its changes.
        """
        task = self.task
        if task.claim is None or task.claim.blocked_reason or self.open_todos:
            return False
        return task.touched_files or task.repairs > 0 or (task.must_check and not task.phases_left)

    @property
    def needs_proof(self) -> bool:
        """Whether there are wider tests to run, or a check to compare. A plan is proved after its last phase."""
        task = self.task
        if not (self.needs_check and task.touched_files) or task.phases_left or (task.checked and task.check_failed):
            return False
        return bool(task.tests) or (task.proof != "off" and task.checked is not None)
