"""Showing custom agents, and drafting one with the user."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from rich.text import Text

from eca.config.agent import Agent
from eca.core.text import one_line
from eca.engine.admin.agents import AgentEntry, Preview
from eca.frontends.terminal.pieces import line

Draft = Callable[[tuple[Agent, str] | None], Agent]
Confirm = Callable[[Preview], bool | str]  # yes, no, or what to change


def listing(entries: Sequence[AgentEntry], in_use: str) -> Iterator[Text]:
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
    agent = shown.agent
    yield line((agent.name, f"bold {agent.colour}"))
    yield from (line("  ", text) for text in agent.prompt.split("\n"))
    is_narrowed = agent.tools is not None or agent.without
    facts = {"tools": ", ".join(shown.tools) if is_narrowed else "all", "model": agent.model}
    facts["changes"] = "refused" if agent.read_only else ""
    yield from (line((f"  {name.capitalize()}: ", "dim"), value) for name, value in facts.items() if value)
    if shown.unknown_tools:
        yield line(("  Warning: ", "yellow"), f"eca has no tool {', '.join(shown.unknown_tools)}.")


def saved(agent: Agent, path: Path, left_out: Sequence[str] = ()) -> Iterator[Text]:
    yield line("Saved ", (agent.name, f"bold {agent.colour}"), f" as {path}. Call on it with @{agent.name}.")
    if left_out := [*left_out, *(f"the tool {name}" for name in Preview.of(agent).unknown_tools)]:
        yield line(("Not used by eca: ", "yellow"), ", ".join(left_out))


def design(draft: Draft, confirm: Confirm) -> Agent | None:
    """Draft again until the user says yes or no."""
    agent = draft(None)
    while isinstance(verdict := confirm(Preview.of(agent)), str):
        agent = draft((agent, verdict))
    return agent if verdict else None
