"""Waiting for a person."""

from langgraph.types import interrupt

from eca.core.records import Decision
from eca.core.state import State
from eca.core.text import one_line
from eca.nodes.context import RunContext


def await_decision(state: State, run: RunContext) -> Decision:
    """The engine journals a person's answer as soon as it is given. Until one is there, this parks the thread."""
    waiting = state.task.waiting
    assert waiting

    def decide() -> Decision:
        if not run.options.approves(waiting):
            interrupt(waiting.prompt)
        return Decision(automatic=True)

    decision = run.journal.once(Decision, decide)
    state.task.waiting = None
    return decision


def describe(decision: Decision, subject: str) -> str:
    verb = "Rejected" if not decision.approved else "--yes approved" if decision.automatic else "Approved"
    return f"{verb} {subject}" + (f": {one_line(decision.text)}" if decision.text else "")


def reason_given(decision: Decision, run: RunContext) -> str:
    return run.harness.note("users_reason", text=decision.text) if decision.text else ""
