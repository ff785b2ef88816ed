"""Reading hooks, in Claude Code's format, from the user's and the project's files."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from eca.config.claude_settings import read_json, settings_folders
from eca.config.trust import HOOK_FILES, Trust
from eca.core.errors import UsageError, describe_errors
from eca.core.home import Home
from eca.core.hooks import GUARDING_EVENTS, Hook

EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "Notification")


class _Handler(BaseModel, defer_build=True):
    type: str = "command"
    command: str = ""
    args: list[str] | None = None
    timeout: float = Field(600, gt=0, allow_inf_nan=False)
    condition: str = Field("", alias="if")
    is_async: bool = Field(False, alias="async")


class _Group(BaseModel, defer_build=True):
    matcher: str | None = None
    hooks: list[_Handler]
    condition: str = Field("", alias="if")  # for the handlers that have none


@dataclass
class FoundHooks:
    hooks: list[Hook] = field(default_factory=list)
    unsupported: list[str] = field(default_factory=list)


def find_hooks(home: Home, project: Path) -> FoundHooks:
    """The user's hooks, and those of each trusted folder from the repository's root down to the project.

    A hook that has changed since it was trusted must not run. If it could refuse something, it is kept and marked, so
    that what it guards is not let through.
    """
    found = read_hooks(home.path / "hooks.json")
    for folder in settings_folders(project):
        files = [name for name in HOOK_FILES if (folder / name).exists()]
        trust = Trust(home, folder) if files else None
        if not trust or any(trust.covers(name) and read_json(folder / name).get("disableAllHooks") for name in files):
            continue
        for name in filter(trust.once_covered, files):
            in_file = read_hooks(folder / name)
            is_trusted = trust.covers(name) and trust.covers_scripts(folder)
            kept = (hook for hook in in_file.hooks if is_trusted or hook.event in GUARDING_EVENTS)
            marked = (hook.model_copy(update={"project": str(folder), "is_trusted": is_trusted}) for hook in kept)
            found.hooks += (hook for hook in marked if hook not in found.hooks)
            found.unsupported += in_file.unsupported
    return found


def read_hooks(path: Path) -> FoundHooks:
    values, found = read_json(path), FoundHooks()
    is_bare = path.name == "hooks.json" and "hooks" not in values
    if not (events := values if is_bare else values.get("hooks")):
        return found
    try:
        parsed = TypeAdapter(dict[str, list[_Group]]).validate_python(events)
        for event, groups in parsed.items():
            if event in EVENTS:
                found.hooks += (hook for group in groups for hook in _hooks(event, group, found))
            else:
                found.unsupported.append(f"{event} hooks")
    except ValidationError as error:
        raise UsageError(f"Correct the hooks in {path}: {describe_errors(error)}") from None
    except (re.error, ValueError) as error:
        raise UsageError(f"Correct a hook in {path}: {error}.") from None
    return found


def _hooks(event: Any, group: _Group, found: FoundHooks) -> Iterator[Hook]:
    for each in group.hooks:
        if each.type.strip().lower() != "command":
            found.unsupported.append(f"a {event} hook of type {each.type}")
            continue
        if not each.command.strip() or "\0" in each.command:
            raise ValueError(f"a {event} hook needs a `command`")
        command = each.command if each.args is None else _as_script([each.command, *each.args])
        matcher = (group.matcher or "").strip()
        hook = Hook(
            event=event,
            command=command,
            matcher=matcher,
            condition=each.condition or group.condition,
            seconds=each.timeout,
        )
        hook.matches("")  # to report a wrong regular expression now
        if each.is_async:
            found.unsupported.append(f"`async` of a {event} hook")
        if event == "SessionStart" and not hook.matches("startup"):
            found.unsupported.append(f"a SessionStart hook for `{matcher}`")
        else:
            yield hook


def _as_script(words: list[str]) -> str:
    return shlex.join(words).replace("${CLAUDE_PROJECT_DIR}", "'\"$CLAUDE_PROJECT_DIR\"'")
