"""Supplies the completer with agents, threads and paths, which are known only after the engine has loaded."""

import os
import time
from functools import lru_cache
from itertools import islice
from pathlib import Path

from eca.config.privacy import Privacy
from eca.core.errors import UsageError
from eca.core.ignore import walk
from eca.core.text import one_line
from eca.frontends.terminal.escaping import printable
from eca.frontends.terminal.interactive import slash_agent
from eca.frontends.terminal.interactive.conversation import Conversation
from eca.frontends.terminal.interactive.live import MODES

_MAX_PATHS = 20_000


def install_completions(conversation: Conversation) -> None:
    """Connect the screen's completer to the conversation's agents, threads and files."""

    def agents() -> dict[str, str]:
        stored = (each.agent for each in conversation.agents.agent_store.all())
        return {each.name: printable(one_line(each.role, 60)) for each in stored if each}

    def threads() -> dict[str, str]:
        return {each.id: printable(each.title) for each in conversation.engine.store.threads.all()[::-1]}

    completer = conversation.screen.completer
    completer.agents, completer.paths = agents, lambda: _paths(conversation.workspace, time.monotonic() // 10)
    completer.arguments = {
        "mode": lambda: dict.fromkeys(MODES, ""),
        "resume": threads,
        "memory": lambda: dict.fromkeys(("list", "search", "add", "show", "forget"), ""),
        "agent": lambda: slash_agent.ACTIONS,
        **{f"agent {action}": agents for action, usage in slash_agent.ACTIONS.items() if usage.startswith("NAME")},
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
