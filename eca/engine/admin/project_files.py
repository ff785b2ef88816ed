"""Says what eca finds in a project's own files, what waits for trust, and what it does not support."""

from collections.abc import Iterator
from pathlib import Path

from eca.config.agent_files import read_agent
from eca.config.agent_store import AgentStore
from eca.config.claude_settings import CLAUDE_SETTINGS, EFFECTS, permission_rules, unsupported_keys
from eca.config.commands import find_commands
from eca.config.documents import entries
from eca.config.hooks import find_hooks, read_hooks
from eca.config.instructions import Instructions
from eca.config.skills import find_skills
from eca.config.tool_rules import CLAUDE_NAMES, ToolRule
from eca.config.trust import HOOK_FILES, Trust
from eca.core.home import Home
from eca.core.text import count, join_names, one_line
from eca.workflows.library import Library

_READ_IN_PLACE = ("agents", "commands", "hooks", "rules", "skills", "CLAUDE.md", "settings.json", "settings.local.json")


def in_use(home: Home, project: Path) -> Iterator[tuple[str, str]]:
    """A subject and a line for each kind of file that is in use."""
    trust, skills = Trust(home, project), find_skills(home, project)
    rules = {
        effect: sum(
            len(permission_rules(project / name, effect))
            for name in CLAUDE_SETTINGS
            if effect != "allow" or trust.covers(name)
        )
        for effect in EFFECTS
    }
    found = {
        "context": [each.name for each in Instructions(home, project, project).at_start()],
        "rules": [count(number, f"{effect} rule") for effect, number in rules.items() if number],
        "hooks": [
            f"{each.event} `{one_line(each.command, 300)}`"
            for each in find_hooks(home, project).hooks
            if each.is_trusted
        ],
        "slash": [f"/{name}" for name in find_commands(home, project).by_name if name not in (*skills.by_name, "init")],
        "agents": [each.name for each in AgentStore(home, project).all() if each.agent and each.scope != "template"],
        "workflows": [
            each.name for each in Library(home, project).files() if each.scope == "project" and each.is_trusted
        ],
        "skills": list(skills.by_name),
    }
    yield from ((subject, join_names(names, 30)) for subject, names in found.items() if names)


def problems(home: Home, project: Path) -> Iterator[str]:
    yield from find_skills(home, project).problems
    yield from (each.problem for each in AgentStore(home, project).all() if each.problem)
    yield from dict.fromkeys(each.problem for each in find_commands(home, project).by_name.values() if each.problem)
    if unsupported := list(dict.fromkeys(_unsupported(home, project))):
        yield f"Not supported, and so ignored: {join_names(unsupported, 40)}."


def _unsupported(home: Home, project: Path) -> Iterator[str]:
    for path in (home.path / "hooks.json", *(project / name for name in HOOK_FILES)):
        yield from read_hooks(path).unsupported
    for name in CLAUDE_SETTINGS:
        yield from (f"the setting `{key}`" for key in unsupported_keys(project / name))
        for rule in (ToolRule.parse(text) for effect in EFFECTS for text in permission_rules(project / name, effect)):
            if not (rule.tool.startswith("mcp__") or any(map(rule.is_for, CLAUDE_NAMES))):
                yield f"the rule `{rule.text}`"
    yield from (
        f".claude/{each.name}"
        for each in entries(project / ".claude")
        if each.name not in _READ_IN_PLACE and each.name[0] != "."
    )
    for stored in AgentStore(home, project).all():
        ignored = read_agent(stored.path)[1] if stored.agent else []
        yield from (f"`{setting}` of the agent {stored.name}" for setting in ignored)
