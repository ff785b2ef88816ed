"""Renders custom agents, and runs the loop in which the user revises a drafted agent."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from rich.text import Text

from eca.config.agent import Agent
from eca.core.text import one_line
from eca.engine.admin.agents import AgentEntry, Preview
from eca.frontends.terminal.pieces import line

Draft = Callable[[tuple[Agent, str] | None], Agent]  # takes the previous draft and the change that the user wants
Confirm = Callable[[Preview], bool | str]  # returns True to save, False to discard, or the change that the user wants


def listing(entries: Sequence[AgentEntry], in_use: str) -> Iterator[Text]:
    """Render one line for each agent, with a star beside the agent in use."""
    width = max(len(each.name) for each in entries)
    for each in entries:
        agent = each.agent
        yield line(
            "* " if each.name.casefold() == in_use.casefold() else "  ",
            (f"{each.name:<{width}}  ", f"bold {agent.colour if agent else ''}"),
            (f"{each.scope:<10}", "dim"),
            one_line(agent.role or agent.instructions, 70) if agent else (each.problem, "red"),
        )


def preview(shown: Preview) -> Iterator[Text]:
    """Render an agent's prompt, tools and model."""
    agent = shown.agent
    yield line((agent.name, f"bold {agent.colour}"))
    yield from (line("  ", text) for text in agent.prompt.split("\n"))
    limits_tools = agent.tools is not None or agent.without
    facts = {"tools": ", ".join(shown.tools) if limits_tools else "all", "model": agent.model}
    facts["changes"] = "refused" if agent.read_only else ""
    yield from (line((f"  {name.capitalize()}: ", "dim"), value) for name, value in facts.items() if value)
    if shown.unknown_tools:
        yield line(("  Warning: ", "yellow"), f"eca has no tool {', '.join(shown.unknown_tools)}.")


def saved(agent: Agent, path: Path, unused: Sequence[str] = ()) -> Iterator[Text]:
    """Render the confirmation that an agent was saved, and list the parts of it that eca does not use."""
    yield line("Saved ", (agent.name, f"bold {agent.colour}"), f" as {path}. Use it with @{agent.name}.")
    if unused := [*unused, *(f"the tool {name}" for name in Preview.of(agent).unknown_tools)]:
        yield line(("Not used by eca: ", "yellow"), ", ".join(unused))


def draft_until_confirmed(draft: Draft, confirm: Confirm) -> Agent | None:
    """Redraft the agent until the user accepts or discards it. Returns None if the user discards it."""
    agent = draft(None)
    while isinstance(answer := confirm(Preview.of(agent)), str):
        agent = draft((agent, answer))
    return agent if answer else None
