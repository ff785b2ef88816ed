"""How a thread is run."""

from typing import Literal

from pydantic import BaseModel

from eca.core.harness import Harness
from eca.core.state import Mode, Task, Waiting
from eca.core.text import count

Guard = Literal["off", "blocklist", "allowlist"]


class Flags(BaseModel):
    """What the user chose for a thread. It keeps each choice until that is given again. None means not chosen."""

    mode: Mode | None = None
    yes: bool | None = None
    verify: str | None = None
    allow: list[str] | None = None
    deny: list[str] | None = None
    sandbox: bool | None = None
    max_steps: int | None = None
    model: str | None = None
    base_url: str | None = None
    env_file: str | None = None

    def updated(self, given: "Flags") -> "Flags":
        return self.model_copy(update=given.model_dump(exclude_none=True))


class Options(BaseModel):
    """The flags laid over the settings. Each step names the options in force, so that a replay judges as it did."""

    workspace: str
    flags: Flags = Flags()
    mode: Mode = Mode.CODE
    yes: bool = False
    verify: str = ""
    max_steps: int | None = None
    allow: list[str] = []
    deny: list[str] = []
    guard: Guard = "blocklist"
    sandbox: bool = False

    def step_budget(self, harness: Harness) -> int:
        return self.max_steps or harness.control.max_steps

    def spent_budget(self, task: Task, harness: Harness) -> str | None:
        """A sentence on the budget that the task has used up, if it has."""
        if task.steps >= (steps := self.step_budget(harness)):
            return f"The budget of {count(steps, 'model request')} is spent. Resume with a higher --max-steps."
        return None

    def approves(self, waiting: Waiting) -> bool:
        """Whether `--yes` settles this. It never answers a question."""
        return self.yes and waiting.kind != "question"
