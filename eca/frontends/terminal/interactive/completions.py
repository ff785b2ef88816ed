"""The words that the completer offers, once the engine is there to ask."""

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

_PATHS = 20_000


def teach(conversation: Conversation) -> None:
    def agents() -> dict[str, str]:
        stored = (each.agent for each in conversation.agents.agent_store.all())
        return {each.name: printable(one_line(each.role, 60)) for each in stored if each}

    def threads() -> dict[str, str]:
        return {each.id: printable(each.title) for each in conversation.engine.store.threads.all()[::-1]}

    vocabulary = conversation.screen.vocabulary
    vocabulary.agents, vocabulary.paths = agents, lambda: _paths(conversation.workspace, time.monotonic() // 10)
    vocabulary.arguments = {
        "mode": lambda: dict.fromkeys(MODES, ""),
        "resume": threads,
        "memory": lambda: dict.fromkeys(("list", "search", "add", "show", "forget"), ""),
        "agent": lambda: slash_agent.ACTIONS,
        **{f"agent {action}": agents for action, takes in slash_agent.ACTIONS.items() if takes.startswith("NAME")},
    }


@lru_cache(1)
def _paths(workspace: Path, _period: float) -> list[str]:
    privacy = Privacy(workspace)
    found = (
        os.path.relpath(path, workspace) for path in islice(walk(workspace), _PATHS) if not privacy.is_hidden(path)
    )
    try:
        return [path for path in found if path.isprintable()]
    except UsageError:  # an unreadable .ecaignore, which the next run reports
        return []
