"""The events that the engine sends to a front end. `--json` prints them, so their names and fields are public."""

from collections.abc import Callable
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from eca.core.children import Attempt, Item
from eca.core.records import Proof
from eca.core.stages import StageResult
from eca.core.state import Relation, Status, Todo, Usage, Waiting


class ThreadEvent(BaseModel, defer_build=True):
    """An event that a child's parent passes on. It then has the child's id."""

    thread: str | None = Field(default=None, exclude_if=lambda thread: not thread)


class Started(BaseModel):
    type: Literal["started"] = "started"
    thread: str
    workspace: str
    model: str


class Delta(ThreadEvent):
    """A piece of the model's text or reasoning, or of a command's output."""

    type: Literal["text", "reasoning", "output"]
    text: str


class CallStarted(ThreadEvent):
    type: Literal["call"] = "call"
    id: str = ""  # unique in its thread, and the same in the call's result
    tool: str
    subject: str
    arguments: dict[str, JsonValue]


class CallEnded(ThreadEvent):
    type: Literal["call_result"] = "call_result"
    id: str = ""
    tool: str
    ref: str
    ok: bool
    source: str  # who gave the result: tool, person, gate or guard
    text: str
    command: str = ""
    diff: str = ""


class CheckStarted(ThreadEvent):
    type: Literal["check"] = "check"
    command: str
    wider: bool = False  # it is the wider tests, and not the check


class CheckEnded(ThreadEvent):
    type: Literal["check_result"] = "check_result"
    command: str
    ref: str
    ok: bool
    exit_code: int | None
    text: str
    wider: bool = False
    as_expected: bool = False  # it failed, in a stage with `expect: fail`


class Proving(ThreadEvent):
    """The check or the wider tests are being run in a copy of the project."""

    type: Literal["proving"] = "proving"
    command: str
    side: str  # the state of the copy's files, such as "without the change"


class TodosChanged(ThreadEvent):
    type: Literal["todos"] = "todos"
    todos: list[Todo]


class Retrying(ThreadEvent):
    """A model request failed and will be sent again. Discard any text that was streamed for it."""

    type: Literal["retry"] = "retry"
    category: str
    message: str
    attempt: int
    attempts: int
    seconds: float


class Notice(ThreadEvent):
    type: Literal["notice", "warning"] = "notice"
    text: str


class Steered(ThreadEvent):
    """A message that the user sent during the task has been passed to the model."""

    type: Literal["steered"] = "steered"
    text: str


class StepSaved(ThreadEvent):
    type: Literal["step"] = "step"
    step: int
    node: str | None
    summary: str
    usage: Usage | None = None


class ChildProgress(BaseModel):
    """A child has started or stopped. The counts cover the children that run together with it."""

    type: Literal["child"] = "child"
    child: str
    relation: Relation
    subject: str  # its item, or the task that was delegated
    status: Status
    total: int
    done: int
    running: int
    waiting: int
    failed: int
    usage: Usage  # of the parent's task so far


class StageProgress(BaseModel):
    """A stage of a workflow has started or ended."""

    type: Literal["stage"] = "stage"
    stage: str
    kind: str  # task, verify, run, approve or review
    subject: str  # its command, if it runs one
    status: Literal["running", "passed", "failed"]
    child: str | None
    reason: str  # why it failed
    stages: dict[str, StageResult | None]  # the latest visit of each stage, in the order of the file


class Stopped(BaseModel):
    """How a run ended. It is always the last event."""

    type: Literal["result"] = "result"
    thread: str
    status: Status
    answer: str | None = None
    changed_files: list[str] = []
    warnings: list[str] = []
    waiting: Waiting | None = None
    waiting_all: list[Waiting] = []  # what each child asks, if the thread waits for children
    proof: Proof | None = None
    attempts: list[Attempt] = []
    items: list[Item] = []
    stages: list[StageResult] = []
    notes: list[str] = []
    evidence: list[str] = []
    usage: Usage = Usage()


Event = (
    Started
    | Delta
    | CallStarted
    | CallEnded
    | CheckStarted
    | CheckEnded
    | Proving
    | ChildProgress
    | StageProgress
    | TodosChanged
    | Retrying
    | Notice
    | Steered
    | StepSaved
    | Stopped
)
Emit = Callable[[Event], None]


def is_from_child(event: Event) -> bool:
    return isinstance(event, ThreadEvent) and event.thread is not None
