"""The `ask_user` node: wait for a person to answer a question."""

from eca.core.records import Result
from eca.core.state import State
from eca.core.text import one_line
from eca.nodes.context import Report, RunContext
from eca.nodes.effects.decisions import await_decision


def ask_user(state: State, run: RunContext) -> Report:
    answer = await_decision(state, run).text
    run.tell_model(state, Result(text=run.harness.note("users_answer", text=answer), source="person"))
    return Report(f"Was told: {one_line(answer)}")
