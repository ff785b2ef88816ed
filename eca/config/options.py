"""The options that a thread runs with."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, JsonValue, PositiveFloat, PositiveInt, field_validator

from eca.config.flags import Flags
from eca.config.harness import Harness
from eca.core.records import Target
from eca.core.state import Mode, ProofMode, Relation, State, Task, Usage, Waiting
from eca.core.text import count

Guard = Literal["off", "blocklist", "allowlist"]
MAX_JOBS = 64


class TaskSettings(BaseModel):
    """The settings that say how to do a task, as opposed to how to connect to the model."""

    verify: str = ""
    tests: str = ""
    proof: ProofMode = "report"
    review: bool = False
    jobs: Annotated[int, Field(ge=1, le=MAX_JOBS)] = 4
    max_steps: PositiveInt | None = None
    max_tokens: PositiveInt | None = None
    max_cost: PositiveFloat | None = None
    allow: list[str] = []
    deny: list[str] = []
    guard: Guard = "blocklist"
    sandbox: bool = False
    setup: str = ""  # the command that prepares a worker's new workspace


class Role(BaseModel):
    """What a child thread is for. It is fixed when the child is created."""

    relation: Relation
    may_write: bool
    item: str | None = None
    copy_folder: str = ""  # holds the copy of the project that it works in, if it has one
    copied_from: str = ""  # the parent's workspace

    @property
    def does_parents_task(self) -> bool:
        return self.relation in ("attempt", "item")


class ThreadOptions(TaskSettings):
    """The settings, overridden by the flags. Each step records its options, so that a replay decides as it did."""

    workspace: str
    flags: Flags = Field(default_factory=Flags)
    mode: Mode = Mode.CODE
    yes: bool = False
    target: Target = Target()
    endpoint: str = ""  # the base URL that the thread's model requests have gone to
    key_id: str = ""  # identifies the API key that was sent to that endpoint
    submitted: dict[str, JsonValue] = {}  # the settings of the user who queued the thread, for the workers
    priced: bool = False  # the settings give a price for the model
    context_window: int | None = None
    role: Role | None = None

    @field_validator("flags", mode="before")
    @classmethod
    def _without_nulls(cls, flags: dict[str, object]) -> dict[str, object]:
        """Drop null flags. Release 0.1 stored null for each flag that was not given."""
        return {name: value for name, value in flags.items() if value is not None}

    @property
    def rules(self) -> dict[str, object]:
        """The options that decide whether a tool call is allowed."""
        return self.model_dump(include={"mode", "yes", "verify", "tests", "allow", "deny", "guard", "sandbox"})

    def restricted_to(self, role: Role) -> Self:
        """The options for a child with this role. No flag or setting can give the child more."""
        fixed: dict[str, object] = {"role": role, "review": False}
        if not role.does_parents_task:
            # A parent in Plan mode may delegate a change only inside an approved phase.
            mode = Mode.CODE if role.may_write and self.mode is not Mode.CHAT else Mode.CHAT
            fixed |= {"mode": mode, "verify": "", "tests": "", "proof": "off"}
        return self.model_copy(update=fixed)

    def window(self, state: State) -> int | None:
        """The context window in tokens: the smaller of the configured size and the learned size, if known."""
        return min(filter(None, (self.context_window, state.windows.get(self.target.model))), default=None)

    def request_budget(self, harness: Harness) -> int:
        """The maximum number of model requests for one task."""
        return self.max_steps or harness.control.max_steps

    def spent_budget(self, task: Task, harness: Harness) -> str | None:
        """A message that names the budget that the task has used up, or None if every budget has room left."""
        if task.steps >= (steps := self.request_budget(harness)):
            return f"The budget of {count(steps, 'model request')} is spent. Resume with a higher --max-steps."
        return self.spent_tokens_or_money(task.usage)

    def spent_tokens_or_money(self, usage: Usage) -> str | None:
        """Like `spent_budget`, for the budgets that a task shares with its children."""
        if self.max_tokens and usage.tokens >= self.max_tokens:
            return f"The budget of {self.max_tokens:,} tokens is spent. Resume with a higher --max-tokens."
        if self.max_cost and usage.tokens and usage.cost is None and not self.priced:
            return f"Cannot enforce --max-cost: no price is known for {self.target.model}. Add one under [prices]."
        if self.max_cost and (usage.cost or 0) >= self.max_cost:
            return f"The budget of ${self.max_cost:g} is spent. Resume with a higher --max-cost."
        return None

    def approves(self, waiting: Waiting) -> bool:
        """Whether `--yes` approves what the thread is waiting for. `--yes` never answers a question."""
        return self.yes and waiting.kind != "question"
