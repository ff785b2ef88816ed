"""What a tool returns. The graph carries out the effects, so that it can journal each one first."""

import re
from dataclasses import dataclass, field

from eca.config.agent import Agent
from eca.core.images import FittedImage
from eca.core.records import NewFact
from eca.core.state import Claim, Phase, Todo, Waiting


@dataclass(frozen=True)
class Observation:
    """Text for the model, with any updates to the thread's state."""

    text: str
    seen: dict[str, str] = field(default_factory=dict)  # the digest of each file that was read
    image: FittedImage | None = None
    read_to: dict[str, int] = field(default_factory=dict)  # see `Result`
    todos: list[Todo] | None = None
    lesson: NewFact | None = None  # a fact to save in memory
    agent: Agent | None = None  # the agent to switch to


@dataclass(frozen=True)
class Rewrite:
    """New content for one file, and the content that it was computed from (None for a new file)."""

    name: str
    before: bytes | None
    after: bytes


@dataclass(frozen=True)
class Rewrites:
    """File changes to apply together, and the text that the model gets once they are applied."""

    files: list[Rewrite]
    text: str


@dataclass(frozen=True)
class Command:
    """A bash script to run in the workspace."""

    script: str
    seconds: float
    shell_options: tuple[str, ...] = ()
    variables: dict[str, str] = field(default_factory=dict)
    keeps_stdout: bool = False  # stdout is also kept apart from stderr
    stdin: str | None = None
    background: str = ""  # the name under which it is started and left running

    @classmethod
    def for_check(cls, script: str, seconds: float, *, is_pinned: bool) -> "Command":
        """Models often append `| tail`, which hides a failure unless pipefail is set. The user's runs as written."""
        return cls(script, seconds, () if is_pinned else ("-o", "pipefail"))


@dataclass(frozen=True)
class ProcessQuery:
    """Asks for the new output of a named background process."""

    name: str
    pattern: re.Pattern[str] | None
    seconds: float
    stops: bool


@dataclass(frozen=True)
class Fetch:
    url: str
    host: str
    offset: int


@dataclass(frozen=True)
class Plan:
    phases: list[Phase]


@dataclass(frozen=True)
class Delegation:
    """A task for a child thread."""

    task: str
    agent: str
    write: bool


Proposal = str | Observation | Rewrites | Command | ProcessQuery | Fetch | Plan | Delegation | Waiting | Claim
