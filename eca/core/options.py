"""The options that a thread keeps."""

from typing import Literal

from pydantic import BaseModel

from eca.core.state import Mode

Guard = Literal["off", "blocklist", "allowlist"]


class Policy(BaseModel):
    """The standing rules for commands, from the user's and the project's settings. Read afresh for every run."""

    allow: list[str] = []
    deny: list[str] = []
    guard: Guard = "blocklist"


class Options(BaseModel):
    mode: Mode = Mode.CODE
    yes: bool = False
    verify: str = ""
    allow: list[str] = []
    model: str = ""  # only when a flag named it
    max_steps: int | None = None
    policy: Policy = Policy()
