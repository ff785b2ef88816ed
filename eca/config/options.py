"""How a thread is run."""

from typing import Literal

from pydantic import BaseModel, Field, JsonValue, PositiveFloat, PositiveInt, field_validator

from eca.config.flags import Flags
from eca.config.harness import Harness
from eca.core.records import Target
from eca.core.state import Mode, State, Task, Waiting
from eca.core.text import count

Guard = Literal["off", "blocklist", "allowlist"]


class TaskSettings(BaseModel):
    """The settings that say how a task is to be done, as opposed to how a machine reaches the model."""

    verify: str = ""
    max_steps: PositiveInt | None = None
    max_tokens: PositiveInt | None = None
    max_cost: PositiveFloat | None = None
    allow: list[str] = []
    deny: list[str] = []
    guard: Guard = "blocklist"
    sandbox: bool = False
    setup: str = ""  # makes a worker's new workspace ready


class ThreadOptions(TaskSettings):
    """The flags laid over the settings. Each step names the options in force, so that a replay judges as it did."""

    workspace: str
    flags: Flags = Field(default_factory=Flags)
    mode: Mode = Mode.CODE
    yes: bool = False
    target: Target = Target()
    endpoint: str = ""  # the base URL that the thread's requests have gone to
    key_id: str = ""  # of the key that was sent there
    submitted: dict[str, JsonValue] = {}  # the settings of whoever queued the thread, which workers do not have
    priced: bool = False
    context_window: int | None = None

    @field_validator("flags", mode="before")
    @classmethod
    def _without_nulls(cls, flags: dict[str, object]) -> dict[str, object]:
        """Release 0.1 stored null for each flag that was not given."""
        return {name: value for name, value in flags.items() if value is not None}

    @property
    def rules(self) -> dict[str, object]:
        """Those by which a call is screened."""
        return self.model_dump(include={"mode", "yes", "verify", "allow", "deny", "guard", "sandbox"})

    def window(self, state: State) -> int | None:
        return min(filter(None, (self.context_window, state.windows.get(self.target.model))), default=None)

    def step_budget(self, harness: Harness) -> int:
        return self.max_steps or harness.control.max_steps

    def spent_budget(self, task: Task, harness: Harness) -> str | None:
        """A sentence on the budget that the task has used up, if it has."""
        if task.steps >= (steps := self.step_budget(harness)):
            return f"The budget of {count(steps, 'model request')} is spent. Resume with a higher --max-steps."
        if self.max_tokens and task.usage.tokens >= self.max_tokens:
            return f"The budget of {self.max_tokens:,} tokens is spent. Resume with a higher --max-tokens."
        if self.max_cost and task.steps and task.usage.cost is None and not self.priced:
            return f"--max-cost cannot be kept, as no price is known for {self.target.model}. Add one under [prices]."
        if self.max_cost and (task.usage.cost or 0) >= self.max_cost:
            return f"The budget of ${self.max_cost:g} is spent. Resume with a higher --max-cost."
        return None

    def approves(self, waiting: Waiting) -> bool:
        """Whether `--yes` settles this. It never answers a question."""
        return self.yes and waiting.kind != "question"
