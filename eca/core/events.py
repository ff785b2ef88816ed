"""The events that the engine sends to a front end. `--json` prints them, so their names and fields are public."""

from collections.abc import Callable
from typing import Literal

from pydantic import BaseModel, JsonValue

from eca.core.records import Proof
from eca.core.state import Status, Todo, Usage, Waiting


class Started(BaseModel):
    type: Literal["started"] = "started"
    thread: str
    workspace: str
    model: str


class Delta(BaseModel):
    """A piece of the model's text or reasoning, or of a command's output."""

    type: Literal["text", "reasoning", "output"]
    text: str


class CallStarted(BaseModel):
    type: Literal["call"] = "call"
    tool: str
    subject: str
    arguments: dict[str, JsonValue]


class CallEnded(BaseModel):
    type: Literal["call_result"] = "call_result"
    tool: str
    ref: str
    ok: bool
    source: str  # who gave the result: tool, person, gate or guard
    text: str
    command: str = ""
    diff: str = ""


class CheckStarted(BaseModel):
    type: Literal["check"] = "check"
    command: str
    wider: bool = False  # it is the wider tests, and not the check


class CheckEnded(BaseModel):
    type: Literal["check_result"] = "check_result"
    command: str
    ref: str
    ok: bool
    exit_code: int | None
    text: str
    wider: bool = False


class Proving(BaseModel):
    """The check or the wider tests are being run in a copy of the project."""

    type: Literal["proving"] = "proving"
    command: str
    side: str  # the state of the copy's files, such as "without the change"


class TodosChanged(BaseModel):
    type: Literal["todos"] = "todos"
    todos: list[Todo]


class Retrying(BaseModel):
    """A model request failed and will be sent again. Discard any text that was streamed for it."""

    type: Literal["retry"] = "retry"
    category: str
    message: str
    attempt: int
    attempts: int
    seconds: float


class Notice(BaseModel):
    type: Literal["notice", "warning"] = "notice"
    text: str


class Steered(BaseModel):
    """A message that the user sent during the task has been passed to the model."""

    type: Literal["steered"] = "steered"
    text: str


class StepSaved(BaseModel):
    type: Literal["step"] = "step"
    step: int
    node: str | None
    summary: str
    usage: Usage | None = None


class Stopped(BaseModel):
    """How a run ended. It is always the last event."""

    type: Literal["result"] = "result"
    thread: str
    status: Status
    answer: str | None = None
    changed_files: list[str] = []
    warnings: list[str] = []
    waiting: Waiting | None = None
    proof: Proof | None = None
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
    | TodosChanged
    | Retrying
    | Notice
    | Steered
    | StepSaved
    | Stopped
)
Emit = Callable[[Event], None]
