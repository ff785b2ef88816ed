"""The options that a thread runs with."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, JsonValue, PositiveFloat, PositiveInt, field_validator

from eca.config.durations import Seconds
from eca.config.flags import Flags
from eca.config.harness import Harness
from eca.config.tool_rules import ToolRules
from eca.core.children import StageRules
from eca.core.records import Target
from eca.core.state import Mode, ProofMode, Relation, State, Task, Usage, Waiting
from eca.core.text import count, duration

Guard = Literal["off", "blocklist", "allowlist"]
MAX_JOBS = 64
_MODES_BY_STRICTNESS = (Mode.CODE, Mode.PLAN, Mode.CHAT)


def matches_writes(patterns: list[str], name: str) -> bool:
    from pathspec import GitIgnoreSpec  # slow to import, and read-only commands do not need it

    return not name.startswith(("/", "../")) and GitIgnoreSpec.from_lines(patterns).match_file(name)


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
    max_time: Seconds | None = None
    allow: list[str] = []
    deny: list[str] = []
    guard: Guard = "blocklist"
    sandbox: bool = False
    keep_background: bool = False  # leave the task's background processes running when it ends
    setup: str = ""  # the command that prepares a worker's new workspace


class Role(BaseModel):
    """What a child thread is for. It is fixed when the child is created."""

    relation: Relation
    may_write: bool
    item: str | None = None
    copy_folder: str = ""  # holds the copy of the project that it works in, if it has one
    copied_from: str = ""  # the parent's workspace
    stage: StageRules | None = None  # of the stage that it carries out, or that its parent does

    @property
    def does_parents_task(self) -> bool:
        return self.relation in ("attempt", "item")

    @property
    def is_checked(self) -> bool:
        """Whether its work has to pass the check. A subagent's work is checked as part of its parent's."""
        return self.does_parents_task or (self.relation == "stage" and self.may_write)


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
    tool_rules: ToolRules = ToolRules()  # from the project's `.claude` settings

    @field_validator("flags", mode="before")
    @classmethod
    def _without_nulls(cls, flags: dict[str, object]) -> dict[str, object]:
        """Drop null flags. Release 0.1 stored null for each flag that was not given."""
        return {name: value for name, value in flags.items() if value is not None}

    @property
    def rules(self) -> dict[str, object]:
        """The options that decide whether a tool call is allowed."""
        return self.model_dump(
            include={"mode", "yes", "verify", "tests", "allow", "deny", "guard", "sandbox", "tool_rules"}
        )

    def restricted_to(self, role: Role) -> Self:
        """The options for a child with this role. No flag or setting can give the child more."""
        stage = role.stage or StageRules(id="")
        mode = max(self.mode, stage.mode or Mode.CODE, key=_MODES_BY_STRICTNESS.index)
        fixed: dict[str, object] = {
            "role": role,
            "review": self.review and role.is_checked and role.relation == "stage",
        }
        if not role.is_checked:
            # A parent in Plan mode may delegate a change only inside an approved phase.
            mode = Mode.CODE if role.may_write and mode is not Mode.CHAT else Mode.CHAT
            return self.model_copy(update=fixed | {"mode": mode, "verify": "", "tests": "", "proof": "off"})
        fixed |= {"mode": mode, "verify": stage.verify or self.verify, "proof": stage.proof or self.proof}
        return self.model_copy(update=fixed | ({"tests": "", "proof": "off"} if stage.expects_failure else {}))

    @property
    def hidden(self) -> list[Path]:
        """What the flags add to the paths that the sandbox hides."""
        return [Path(each) for each in (self.flags.get("env_file"), *self.flags.get("hide", ())) if each]

    @property
    def expects_failure(self) -> bool:
        """Whether the check has to fail, as for a stage that reproduces a bug."""
        return bool(self.role and self.role.is_checked and self.role.stage and self.role.stage.expects_failure)

    @property
    def gives_verdict(self) -> bool:
        """Whether this is the thread of a `review` stage, which must end with `submit_result`."""
        return bool(self.role and self.role.relation == "stage" and not self.role.may_write)

    @property
    def writes(self) -> list[str] | None:
        """The patterns of the only paths that the thread may change, if a stage limits them."""
        return self.role.stage.writes if self.role and self.role.stage else None

    def may_write(self, name: str) -> bool:
        """Whether `writes` allows a path, which is relative if it is inside the workspace."""
        return self.writes is None or matches_writes(self.writes, name)

    def window(self, state: State) -> int | None:
        """The context window in tokens: the smaller of the configured size and the learned size, if known."""
        return min(filter(None, (self.context_window, state.windows.get(self.target.model))), default=None)

    def request_budget(self, harness: Harness) -> int:
        """The maximum number of model requests for one task."""
        return self.max_steps or harness.control.max_steps

    def doubled_budgets(self, task: Task, harness: Harness) -> Flags:
        """Flags that double each budget of the task, or double the amount used if that is larger."""
        budgets = Flags(max_steps=2 * max(self.request_budget(harness), task.steps))
        if self.max_tokens:
            budgets["max_tokens"] = 2 * max(self.max_tokens, task.usage.tokens)
        if self.max_cost:
            budgets["max_cost"] = 2 * max(self.max_cost, task.usage.cost or 0)
        if self.max_time:
            budgets["max_time"] = 2 * max(self.max_time, task.seconds)
        return budgets

    def spent_budget(self, task: Task, harness: Harness) -> str | None:
        """A message that names the budget that the task has used up, or None if every budget has room left."""
        if task.steps >= (steps := self.request_budget(harness)):
            return f"The budget of {count(steps, 'model request')} is spent. Resume with a higher --max-steps."
        return self.spent_tokens_or_money(task.usage)

    def spent_tokens_or_money(self, usage: Usage) -> str | None:
        """Like `spent_budget`, for the budgets that a task shares with its children."""
        if self.role and self.role.stage and self.role.relation == "stage":
            usage += self.role.stage.spent_before
        if self.max_tokens and usage.tokens >= self.max_tokens:
            return f"The budget of {self.max_tokens:,} tokens is spent. Resume with a higher --max-tokens."
        if self.max_cost and usage.tokens and usage.cost is None and not self.priced:
            return f"Cannot enforce --max-cost: no price is known for {self.target.model}. Add one under [prices]."
        if self.max_cost and (usage.cost or 0) >= self.max_cost:
            return f"The budget of ${self.max_cost:g} is spent. Resume with a higher --max-cost."
        return None

    def spent_time(self, task: Task) -> str | None:
        """Like `spent_budget`, for working time. The engine enforces that budget, and no node does."""
        if self.max_time and task.seconds >= self.max_time:
            return f"The budget of {duration(self.max_time)} of working time is spent. Resume with a higher --max-time."
        return None

    def approves(self, waiting: Waiting) -> bool:
        """Whether `--yes` approves what the thread is waiting for. It never answers a question or a gate."""
        return self.yes and waiting.kind != "question" and not (waiting.gate or waiting.always_asks)
