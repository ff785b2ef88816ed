"""Supplies the completer with agents, threads and paths, which are known only after the engine has loaded."""

import os
import re
import time
from functools import lru_cache
from itertools import islice
from pathlib import Path

from eca.config.privacy import Privacy
from eca.core.errors import EcaError, UsageError
from eca.core.git import repository_root
from eca.core.home import Home
from eca.core.ignore import walk
from eca.core.text import one_line
from eca.frontends.terminal.escaping import printable
from eca.frontends.terminal.interactive import slash_agent
from eca.frontends.terminal.interactive.completer import ALIASES, COMMANDS
from eca.frontends.terminal.interactive.conversation import Conversation
from eca.frontends.terminal.interactive.live import MODES
from eca.workflows.library import Library

_MAX_PATHS = 20_000


def install_completions(conversation: Conversation) -> None:
    """Connect the screen's completer to the conversation's agents, threads and files."""

    def agents() -> dict[str, str]:
        stored = (each.agent for each in conversation.agents.agent_store.all())
        return {each.name: printable(one_line(each.role, 60)) for each in stored if each}

    def threads() -> dict[str, str]:
        root = repository_root(conversation.project) or conversation.project
        stored = sorted(conversation.engine.store.threads.all(), key=lambda each: (each.belongs_to(root), each.created))
        return {each.id: printable(each.title) for each in stored[::-1]}

    def saved_rules() -> dict[str, str]:
        return dict.fromkeys(filter(str.isprintable, conversation.engine.home.project(conversation.project).allow), "")

    completer = conversation.screen.completer
    completer.agents, completer.paths = agents, lambda: _paths(conversation.workspace, time.monotonic() // 10)
    completer.custom = lambda: _custom_commands(conversation.engine.home, conversation.project)
    completer.arguments = {
        "permissions": lambda: {"remove": "[RULE]"},
        "permissions remove": saved_rules,
        "mode": lambda: dict.fromkeys(MODES, ""),
        "resume": threads,
        "workflow": lambda: {
            each.name: each.scope for each in Library(conversation.engine.home, conversation.project).files()
        },
        "memory": lambda: dict.fromkeys(("list", "search", "add", "show", "forget"), ""),
        "agent": lambda: slash_agent.ACTIONS,
        **{f"agent {action}": agents for action, usage in slash_agent.ACTIONS.items() if usage.startswith("NAME")},
    }


def _custom_commands(home: Home, project: Path) -> dict[str, tuple[str, str]]:
    """The hint and the description of each custom command whose name no slash command has."""
    from eca.config.commands import find_commands

    try:
        found = find_commands(home, project)
    except (EcaError, OSError):  # the next run reports it
        return {}
    described = {name: (each.argument_hint, each.description) for name, each in found.by_name.items()}
    described |= dict.fromkeys(found.untrusted, ("", "Not trusted yet: read it, then run `eca trust`"))
    return {
        name: (printable(hint), printable(about))
        for name, (hint, about) in sorted(described.items())
        if re.fullmatch(r"[\w:.-]+", name) and name not in COMMANDS | ALIASES
    }


@lru_cache(1)
def _paths(workspace: Path, _period: float) -> list[str]:
    """List the workspace's visible files. `_period` is only a cache key: the list is rebuilt when it changes."""
    privacy = Privacy(workspace)
    found = (
        os.path.relpath(path, workspace) for path in islice(walk(workspace), _MAX_PATHS) if not privacy.is_hidden(path)
    )
    try:
        return [path for path in found if path.isprintable()]
    except UsageError:  # an unreadable .ecaignore, which the next run reports
        return []
