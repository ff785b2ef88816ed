"""Tools that create, update and switch to custom agents.

Each needs approval, or a restricted agent could lift its own restrictions.
"""

from typing import Annotated

from eca.config.agent import Agent
from eca.config.agent_store import AgentStore, StoredAgent
from eca.core.errors import UsageError
from eca.tools.context import ToolContext, ToolError
from eca.tools.proposals import Observation, Rewrite, Rewrites
from eca.tools.registry import Effect, tool

_APPROVAL_REASON = "An agent's rules hold for every later task that uses it."


@tool(Effect.EDIT, approval_reason=_APPROVAL_REASON)
def agent_create(context: ToolContext, agent: Agent) -> Rewrites:
    """Save a new custom agent in the user's folder."""
    agent_store = AgentStore(context.home, context.project)
    if (found := agent_store.find(agent.name)) or (path := agent_store.path_for(agent.name)).exists():
        raise ToolError(
            f"There is an agent {found.name if found else agent.name}. Use `agent_update`, or another name."
        )
    return Rewrites([Rewrite(context.name(path), None, agent.markdown.encode())], f"Saved {agent.name} as {path}.")


@tool(Effect.EDIT, approval_reason=_APPROVAL_REASON)
def agent_update(context: ToolContext, agent: Annotated[Agent, "Its name, and each field to replace"]) -> Rewrites:
    """Change a custom agent. A template is saved as the user's own copy."""
    found, old = _get(context, agent.name)
    new = old.model_copy(update=agent.model_dump(exclude_unset=True, exclude={"name"}))
    path = found.path if found.scope != "template" else AgentStore(context.home, context.project).path_for(old.name)
    before = path.read_bytes() if path.exists() else None
    return Rewrites([Rewrite(context.name(path), before, new.markdown.encode())], f"It is now:\n{new.markdown}")


@tool(Effect.READ, approval_reason="Another agent may have tools that the current agent is not allowed to use.")
def agent_use(context: ToolContext, name: str) -> Observation:
    """Work as this custom agent from the next step on."""
    _, agent = _get(context, name)
    return Observation(f"{agent.name} takes over.", agent=agent)


def _get(context: ToolContext, name: str) -> tuple[StoredAgent, Agent]:
    agent_store = AgentStore(context.home, context.project)
    try:
        return (found := agent_store.get(name)), found.require_valid()
    except UsageError as error:
        raise ToolError(f"{error} There are: {', '.join(each.name for each in agent_store.all())}.") from None
