"""Waiting for a person's approval or answer."""

from langgraph.types import interrupt

from eca.core.records import Decision
from eca.core.state import State
from eca.core.text import one_line
from eca.nodes.context import RunContext


def await_decision(state: State, run: RunContext) -> Decision:
    """Return the person's decision, interrupting the graph until there is one. It is journalled before it is used."""
    waiting = state.task.waiting
    assert waiting

    def decide() -> Decision:
        if run.options.approves(waiting):
            return Decision(automatic=True)
        decision = Decision.from_answer(interrupt(waiting.as_interrupt()), waiting)
        return decision.model_copy(update={"text": run.settings.redact(decision.text)})

    decision = run.journal.once(Decision, decide)
    state.task.waiting = None
    return decision


def describe(decision: Decision, subject: str) -> str:
    """Summarise a decision in one line, for the history."""
    verb = "Rejected" if not decision.approved else "--yes approved" if decision.automatic else "Approved"
    return f"{verb} {subject}" + (f": {one_line(decision.text)}" if decision.text else "")


def reason_note(decision: Decision, run: RunContext) -> str:
    """The note that gives the model the person's reason, or an empty string if they gave none."""
    return run.harness.note("users_reason", text=decision.text) if decision.text else ""
