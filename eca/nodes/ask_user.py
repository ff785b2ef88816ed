"""Interrupt: put a question to the person."""

from eca.core.records import Result
from eca.core.state import State
from eca.core.text import one_line
from eca.nodes.parts.decisions import await_decision
from eca.nodes.run import Report, Run


def ask_user(state: State, run: Run) -> Report:
    answer = await_decision(state, run).text
    run.tell(state, Result(text=run.harness.note("users_answer", text=answer), source="person"))
    return Report(f"Was told: {one_line(answer)}")
