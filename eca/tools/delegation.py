"""The tool that hands a task to a child thread."""

from typing import Annotated

from eca.config.agent_store import AgentStore
from eca.core.errors import UsageError
from eca.tools.context import ToolContext, ToolError
from eca.tools.control import Text
from eca.tools.proposals import Delegation
from eca.tools.registry import Effect, tool


@tool(Effect.DELEGATE)
def delegate(
    context: ToolContext,
    task: Annotated[Text, "Complete in itself: the subagent does not see this conversation"],
    agent: Annotated[str, "A custom agent's name"] = "",
    write: Annotated[bool, "Let it change files and run any command, in a copy whose changes are then merged"] = False,
) -> Delegation:
    """Give a large search or an independent part of the work to a subagent, and get its answer. Calls in one reply run
    together."""
    if agent:
        try:
            agent = AgentStore(context.home, context.project).get(agent).require_valid().name
        except UsageError as error:
            raise ToolError(f"{error} Or leave out `agent`.") from None
    return Delegation(task, agent, write)
