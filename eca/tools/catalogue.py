"""Selects the tools that a thread is offered. Importing a tool's module registers the tool."""

import json
from fnmatch import filter as matching
from string import Template
from typing import Any

from eca.config.agent import Agent
from eca.config.harness import Harness
from eca.core.entry_points import load_entry_point
from eca.core.errors import UsageError, suggest
from eca.core.records import Extensions
from eca.tools import agents, commands, control, delegation, files, memory, search, skills, todos  # noqa: F401
from eca.tools.registry import TOOLS, RemoteTool, Tool

__all__ = ["TOOLS", "Toolbox"]


class Toolbox:
    """The tools of one thread: the harness's tools, the skill tool and remote tools, minus those the agent excludes."""

    def __init__(self, harness: Harness, extensions: Extensions | None = None, agent: Agent | None = None) -> None:
        if not TOOLS.keys() >= set(harness.tools.offered):
            load_entry_point("tools")
        for name in harness.tools.offered:
            if name not in TOOLS:
                raise UsageError(f"The harness `{harness.id}` offers an unknown tool, `{name}`.{suggest(name, TOOLS)}")
        for name in agent.without if agent else ():
            if agent and not matching(TOOLS, name) and (suggestion := suggest(name, TOOLS)):
                raise UsageError(f"The agent {agent.name} lists an unknown tool `{name}` in `without`.{suggestion}")
        self.extensions, self.agent = extensions or Extensions(), agent
        names = [*harness.tools.offered, *(["skill"] if self.extensions.has_skills else [])]
        tools: list[Tool] = [*(TOOLS[name] for name in names), *map(RemoteTool.of, self.extensions.offers)]
        self.tools = {tool.name: tool for tool in tools if agent is None or agent.may_use(tool.name)}
        # A description may name one of the harness's limits, as in `$command_seconds`.
        limits = {name: f"{value:g}" for name, value in harness.tools if isinstance(value, int | float)}
        self.schemas: list[dict[str, Any]] = [
            tool.schema
            if isinstance(tool, RemoteTool)
            else json.loads(Template(json.dumps(tool.schema)).safe_substitute(limits))
            for tool in self.tools.values()
        ]
