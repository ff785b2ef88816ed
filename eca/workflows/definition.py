"""What a workflow file holds. A thread stores its own copy as JSON, so add fields with defaults and change none."""

from functools import cached_property
from typing import Annotated, Literal

from pydantic import BaseModel, Field, field_validator

from eca.config.durations import Seconds
from eca.core.state import MAX_ATTEMPTS, Mode, ProofMode

END = "end"
MAX_STAGES = 100
MAX_INPUTS = 100
MAX_VISITS = 10_000

Kind = Literal["task", "verify", "run", "approve", "review"]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$")]
Text = Annotated[str, Field(pattern=r"\S")]

# The keys that each kind of stage takes, besides its own and those that every stage takes.
KEYS: dict[Kind, tuple[str, ...]] = {
    "task": ("verify", "expect", "writes", "agent", "model", "mode", "proof", "attempts", "each"),
    "run": ("timeout",),
    "approve": (),
    "review": ("agent", "model"),
    "verify": ("expect", "timeout"),
}
COMMON_KEYS = ("id", "next", "on_fail", "max_visits")


class Stage(BaseModel, extra="forbid", use_attribute_docstrings=True):
    """One step of the process. It has `task`, `run`, `approve` or `review`, or else only `verify`."""

    id: Name
    """The name of the stage and of its node."""
    task: Text | None = None
    """Run the agent on this text, in a child thread."""
    verify: Text | None = None
    """A check. With `task` it replaces the thread's check."""
    run: Text | None = None
    """A command."""
    approve: Text | None = None
    """Show this text and the diff so far, and wait for a person."""
    review: Text | None = None
    """Have a read-only child answer this about the task and the diff."""
    next: str | None = None
    """The stage to go to when this one passes, or `end`. By default, the one below."""
    on_fail: str | None = None
    """The stage to go to when this one fails, or `end`. By default, the workflow fails."""
    max_visits: Annotated[int, Field(ge=1, le=MAX_VISITS)] = 3
    """How often the stage may be visited before the workflow fails."""
    timeout: Seconds | None = None
    """The seconds that the command may take."""
    expect: Literal["fail"] | None = None
    """Pass only if the check runs and fails."""
    writes: list[Text] | None = None
    """The only paths that the stage may change, as patterns in the format of .gitignore."""
    agent: Text | None = None
    """A custom agent to work as."""
    model: Text | None = None
    """The model, in place of the thread's."""
    mode: Mode | None = None
    """A stricter mode than the thread's."""
    proof: ProofMode | None = None
    """As --proof."""
    attempts: Annotated[int, Field(ge=1, le=MAX_ATTEMPTS)] | None = None
    """Make this many independent attempts, and apply the best."""
    each: str | None = None
    """A stage whose output lists items, one on each line. The task runs once for each."""

    @field_validator("writes", mode="before", json_schema_input_type=list[str] | str)
    @classmethod
    def _as_gitignore_lines(cls, value: object) -> object:
        patterns = [value] if isinstance(value, str) else value
        if not isinstance(patterns, list):
            return patterns
        return [each.removeprefix(".") if str(each).startswith("./") else each for each in patterns]

    @field_validator("expect", "mode", "proof", mode="before")
    @classmethod
    def _ignore_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value

    @property
    def kind(self) -> Kind:
        return next(kind for kind in KEYS if getattr(self, kind))

    @property
    def text(self) -> str:
        """The task, the question or the command."""
        return str(getattr(self, self.kind))


class Workflow(BaseModel, extra="forbid", use_attribute_docstrings=True):
    """A process that eca runs as a durable graph."""

    description: str = ""
    """One line for `eca workflow list`."""
    inputs: Annotated[dict[Name, str | None], Field(max_length=MAX_INPUTS)] = {}
    """Values that --input can set, each with its default. null makes one required."""
    stages: Annotated[list[Stage], Field(min_length=1, max_length=MAX_STAGES)]

    @cached_property
    def by_id(self) -> dict[str, Stage]:
        return {stage.id: stage for stage in self.stages}

    @property
    def uses_model(self) -> bool:
        return any(stage.task or stage.review for stage in self.stages)

    def after_pass(self, stage: Stage) -> str:
        """The id of the stage that follows when this one passes, or `END`."""
        ids = [*self.by_id, END]
        return stage.next or ids[ids.index(stage.id) + 1]

    def reachable_from(self, first: Stage) -> set[str]:
        """The ids of the stages that can run after this one."""
        found, todo = set[str](), [first]
        while todo:
            stage = todo.pop()
            new = {each for each in (self.after_pass(stage), stage.on_fail) if each in self.by_id} - found
            found |= new
            todo += (self.by_id[each] for each in new)
        return found
