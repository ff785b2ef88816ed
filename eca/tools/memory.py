"""Tools that save a fact for later threads, and search the thread's history."""

from typing import Annotated

from pydantic import BeforeValidator

from eca.tools.context import ToolContext
from eca.tools.proposals import Observation
from eca.tools.registry import Effect, tool

Refs = Annotated[
    list[str] | None,
    BeforeValidator(lambda refs: refs.replace(",", " ").split() if isinstance(refs, str) else refs),
    "Such as e12. Leave out to have the source looked up",
]


@tool(Effect.READ)
def remember(
    context: ToolContext,
    content: str,
    key: Annotated[str, "A short name. Give an older fact's key or id to replace it"] = "",
    source_refs: Refs = None,
) -> Observation:
    """Keep one fact for every later session in this project. It must come from the user's words or a tool's output."""
    assert context.memory
    fact = context.memory.learn(content, key, source_refs or [])
    return Observation(f"Remembered, from {', '.join(fact.sources)}.", lesson=fact)


@tool(Effect.READ)
def recall(context: ToolContext, query: str) -> str:
    """Search all of this session, also what has left your context. The project's facts come first, by relevance."""
    assert context.memory
    return context.memory.recall(query, context.limits.output_chars // 2) or "Nothing in memory matches that."
