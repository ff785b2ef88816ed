"""Selects the tools that a thread is offered. Importing a tool's module registers the tool."""

import json
from collections import Counter
from fnmatch import filter as matching
from string import Template
from typing import Any

from eca.config.agent import Agent
from eca.config.agent_files import FOREIGN_TOOLS
from eca.config.harness import Harness
from eca.core.entry_points import load_entry_point
from eca.core.errors import UsageError, suggest
from eca.core.records import Extensions, ToolOffer
from eca.tools import agents, commands, control, delegation, files, memory, search, skills, todos, web  # noqa: F401
from eca.tools.registry import TOOLS, RemoteTool, Tool

__all__ = ["MAX_TOOLS", "TOOLS", "Toolbox"]

MAX_TOOLS = 128  # OpenAI refuses a request with more


class Toolbox:
    """The tools of one thread: the harness's tools, the skill tool and remote tools, minus those the agent excludes."""

    def __init__(self, harness: Harness, extensions: Extensions | None = None, agent: Agent | None = None) -> None:
        if not TOOLS.keys() >= set(harness.tools.offered):
            load_entry_point("tools")
        for name in harness.tools.offered:
            if name not in TOOLS:
                raise UsageError(f"The harness `{harness.id}` offers an unknown tool, `{name}`.{suggest(name, TOOLS)}")
        for name in agent.without if agent else ():
            if (
                name not in FOREIGN_TOOLS
                and agent
                and not matching(TOOLS, name)
                and (suggestion := suggest(name, TOOLS))
            ):
                raise UsageError(f"The agent {agent.name} lists an unknown tool `{name}` in `without`.{suggestion}")
        self.extensions, self.agent = extensions or Extensions(), agent
        names = [*harness.tools.offered, *(["skill"] if self.extensions.has_skills else [])]
        self.tools: dict[str, Tool] = {name: TOOLS[name] for name in names if agent is None or agent.may_use(name)}
        offers = [each for each in self.extensions.offers if agent is None or agent.may_use(each.name)]
        kept = _offers_that_fit(offers, max(0, MAX_TOOLS - len(self.tools)))
        self.tools |= {each.name: RemoteTool.of(each) for each in offers if each.name in kept}
        self.over_limit = [each for each in offers if each.name not in kept]
        # A description may name one of the harness's limits, as in `$command_seconds`.
        limits = {name: f"{value:g}" for name, value in harness.tools if isinstance(value, int | float)}
        self.schemas: list[dict[str, Any]] = [
            tool.schema
            if isinstance(tool, RemoteTool)
            else json.loads(Template(json.dumps(tool.schema)).safe_substitute(limits))
            for tool in self.tools.values()
        ]


def _offers_that_fit(offers: list[ToolOffer], room: int) -> set[str]:
    """Name the offers to keep. The calling program's come first, and the servers share the rest of the room equally."""
    counts = Counter[str]()
    rank: dict[str, int] = {}
    for offer in offers:
        counts[offer.server] += 1
        rank[offer.name] = counts[offer.server] if offer.server else 0
    return set(sorted(rank, key=rank.__getitem__)[:room])
