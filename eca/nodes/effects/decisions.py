"""Waiting for a person."""

from langgraph.types import interrupt

from eca.core.records import Decision
from eca.core.state import State
from eca.core.text import one_line
from eca.nodes.context import RunContext


def await_decision(state: State, run: RunContext) -> Decision:
    """Park the thread until the journal holds an answer. An answer is always journalled before it is acted on."""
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
    verb = "Rejected" if not decision.approved else "--yes approved" if decision.automatic else "Approved"
    return f"{verb} {subject}" + (f": {one_line(decision.text)}" if decision.text else "")


def reason_given(decision: Decision, run: RunContext) -> str:
    return run.harness.note("users_reason", text=decision.text) if decision.text else ""
