"""Tools that control the graph: asking the user, proposing a plan and finishing the task."""

from typing import Annotated

from pydantic import Field

from eca.core.state import Claim, Phase, Waiting
from eca.tools.context import ToolContext
from eca.tools.proposals import Plan
from eca.tools.registry import Effect, tool

Text = Annotated[str, Field(pattern=r"\S")]


@tool(Effect.CONTROL)
def ask_user(context: ToolContext, question: Text) -> Waiting:
    """Ask the user a question, and wait for the answer."""
    return Waiting(kind="question", prompt=question)


@tool(Effect.CONTROL)
def ask_selection(context: ToolContext, question: Text, options: Annotated[list[str], Field(min_length=1)]) -> Waiting:
    """Ask the user to choose one of some options."""
    return Waiting(kind="question", prompt=question, options=options)


@tool(Effect.CONTROL)
def propose_plan(context: ToolContext, phases: Annotated[list[Phase], Field(min_length=1)]) -> Plan:
    """Propose the work as phases. The user approves them one at a time; you carry out each and end it with
    `submit_result`, so each must leave the tests passing. A phase's todos are added for you."""
    return Plan(phases)


@tool(Effect.CONTROL)
def submit_result(
    context: ToolContext,
    summary: Annotated[str, "What you did; the user reads this"],
    evidence: Annotated[str | list[str], "A line of output that you saw, quoted exactly"] = "",
    command_to_verify: Annotated[str, "Runs the tests of your change, and exits 0 only if they pass"] = "",
    tests_command: Annotated[str, "The wider tests, to show that nothing else broke"] = "",
    unverified_reason: Annotated[str, "Why no command can check it"] = "",
    blocked_reason: Annotated[str, "Why you cannot finish; ends the task"] = "",
) -> Claim:
    """Finish the task, or the current phase."""
    return Claim(
        summary=summary,
        evidence=evidence if isinstance(evidence, str) else "\n".join(evidence),
        command=command_to_verify.strip(),
        tests=tests_command.strip(),
        unverified_reason=unverified_reason.strip(),
        blocked_reason=blocked_reason.strip(),
    )
