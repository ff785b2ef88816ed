"""Rules in Claude Code's format, such as `Bash(git push *)` and `Read(./secrets/**)`, and its names for tools."""

import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import BaseModel

from eca.config.claude_settings import CLAUDE_SETTINGS, Effect, permission_rules, settings_folders
from eca.core.ignore import Rules

CLAUDE_NAMES = {
    **dict.fromkeys(("bash", "execute_code"), "Bash"),
    **dict.fromkeys(("edit", "apply_patch"), "Edit"),
    **dict.fromkeys(("grep", "smart_search", "find_symbol", "find_references"), "Grep"),
    **dict.fromkeys(("glob", "list_dir"), "Glob"),
    "read": "Read",
    "write": "Write",
    "delegate": "Agent",
    "fetch": "WebFetch",
    "skill": "Skill",
}
# A rule for the tool on the left also covers those on the right.
_COVERS = {
    "Read": ("Grep", "Glob"),
    **dict.fromkeys(("Edit", "Write", "MultiEdit"), ("Edit", "Write")),
    "Task": ("Agent",),
}
_RULE = re.compile(r"([^(]*)(?:\((.*)\))?", re.DOTALL)


class ToolRules(BaseModel):
    allow: list[str] = []
    ask: list[str] = []
    deny: list[str] = []

    def with_restrictions_of(self, *folders: Path) -> "ToolRules":
        """Add the `ask` and `deny` rules that apply in these folders now."""
        ask = [*self.ask, *(rule for each in folders for rule in restrictions(each, "ask"))]
        deny = [*self.deny, *(rule for each in folders for rule in restrictions(each, "deny"))]
        return ToolRules(allow=self.allow, ask=list(dict.fromkeys(ask)), deny=list(dict.fromkeys(deny)))


class ToolRule(NamedTuple):
    text: str
    tool: str
    pattern: str  # empty if the rule is for every call of the tool

    @classmethod
    def parse(cls, text: str) -> Self:
        parts = _RULE.fullmatch(text)
        tool, pattern = (parts[1].strip(), (parts[2] or "").strip()) if parts else (text, "")
        return cls(text, tool, "" if pattern == "*" else pattern)

    def is_for(self, name: str) -> bool:
        """Whether the rule is about the tool that has this name in eca."""
        theirs = CLAUDE_NAMES.get(name, name)
        is_server = name.startswith("mcp__") and name.startswith(f"{self.tool}__")
        return is_server or fnmatchcase(theirs, self.tool) or theirs in _COVERS.get(self.tool, ())

    def matches_text(self, text: str) -> bool:
        """`*` stands for any text. `ls *` and `ls:*` both match `ls` too, and not `lsof`."""
        pattern = re.sub(r"\s*:\*$", " *", self.pattern or "*")
        start, end = (pattern[:-2], "( .*)?") if pattern.endswith(" *") else (pattern, "")
        return bool(re.fullmatch(".*".join(map(re.escape, start.split("*"))) + end, text, re.DOTALL))

    def matches_path(self, path: Path, workspace: Path) -> bool:
        if not self.pattern:
            return True
        folder, line = self.ignore_line(workspace)
        rules = Rules(((folder, line),))
        inside = (each for each in (path, *path.parents) if f"{each}".startswith(folder) and each != Path(folder))
        return any(rules.match(str(each), is_folder=each != path or os.path.isdir(each)) for each in inside)  # noqa: PTH112

    def ignore_line(self, project: Path) -> tuple[str, str]:
        """A folder, and the pattern as a line of a .gitignore there. `//` starts at the root, and `~/` at home."""
        if self.pattern.startswith("//"):
            return "/", self.pattern[1:]
        if self.pattern.startswith("~/"):
            return f"{os.path.realpath(Path.home()).rstrip('/')}/", self.pattern[1:]
        if self.pattern.startswith("../"):
            return "/", os.path.normpath(project / self.pattern)
        return f"{str(project).rstrip('/')}/", self.pattern.removeprefix("./")

    def seen_from(self, folder: Path, above: Path) -> str:
        """The text of a rule from the settings of the folder `above`, with its path made relative to `folder`."""
        is_path = self.is_for("edit") or self.is_for("glob") or self.is_for("grep")
        line = self.pattern.removeprefix("./")
        if above == folder or not is_path or "/" not in line.rstrip("/") or line.startswith(("//", "~/")):
            return self.text
        return f"{self.tool}({os.path.relpath(above, folder)}/{line.lstrip('/')})"


def rules_for(name: str, rules: Iterable[str]) -> list[ToolRule]:
    return [rule for rule in map(ToolRule.parse, rules) if rule.is_for(name)]


def restrictions(folder: Path, effect: Effect) -> Iterator[str]:
    """The `ask` or `deny` rules that apply in a folder."""
    for above in (each for each in settings_folders(folder) if os.path.lexists(f"{each}/.claude")):
        rules = (rule for name in CLAUDE_SETTINGS for rule in permission_rules(above / name, effect))
        yield from (ToolRule.parse(rule).seen_from(folder, above) for rule in rules)


def denied_reads(folder: Path) -> Iterator[tuple[str, str]]:
    """The `ignore_line` of each path that the `.claude` settings in this folder forbid to read."""
    denied = (rule for name in CLAUDE_SETTINGS for rule in permission_rules(folder / name, "deny"))
    return (rule.ignore_line(folder) for rule in rules_for("read", denied) if rule.pattern)
