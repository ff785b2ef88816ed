"""The records of hooks, which are the user's own commands that run at fixed points of a task."""

import re
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from eca.core.records import Evidence, Record
from eca.core.state import HookEvent

GUARDING_EVENTS = ("PreToolUse", "UserPromptSubmit")  # what these hooks are asked about needs their answer


class Hook(BaseModel, frozen=True):
    event: HookEvent | Literal["SessionStart", "Notification"]
    command: str
    matcher: str = ""
    condition: str = ""  # a permission rule that the call must also match
    seconds: float = 600
    project: str = ""  # the folder whose settings have it; empty for the user's own
    is_trusted: bool = True  # False if its file has changed since the user trusted it

    def folder(self, project: str, workspace: Path) -> Path:
        """Where its scripts are: in the workspace, unless it is from a folder above the thread's project."""
        return workspace if self.project in ("", project) else Path(self.project)

    def variables(self, project: str, workspace: Path) -> dict[str, str]:
        return {"CLAUDE_PROJECT_DIR": str(self.folder(project, workspace))}

    def matches(self, *names: str) -> bool:
        """A matcher is empty, a list of names, or a regular expression."""
        if re.fullmatch(r"[\w\s,|-]*|\*", self.matcher):
            listed = set(re.findall(r"[\w-]+", self.matcher))
            return not listed or not listed.isdisjoint(names)
        return any(re.search(self.matcher, name) for name in names)


class Hooks(Record, kind="hooks"):
    """The hooks as they were when a task began."""

    hooks: list[Hook]


class HookRun(Evidence, kind="hook"):
    """One run of a hook. What it changed is the thread's change."""

    event: str = ""
    stdout: str = ""
    stderr: str = ""
    files: tuple[str, ...] = ()  # those that its call changed


class ChangedHook(Record, kind="changed_hook"):
    """A hook did not run, because it or a script had changed since the user trusted them."""


class HeldMessage(Record, kind="held_message"):
    """A queued message that goes to the model only if the hooks accept it."""

    text: str
    through: int  # as in `Steering`
