"""The `confirm_phase` node: wait for a person to approve a plan's next phase, or to reject it and all later ones."""

from eca.core.events import Notice, TodosChanged
from eca.core.records import Result
from eca.core.state import State
from eca.nodes.context import Report, RunContext
from eca.nodes.effects.decisions import await_decision, describe, reason_note
from eca.tools.todos import format_todos, with_new_todos


def confirm_phase(state: State, run: RunContext) -> Report:
    decision, task = await_decision(state, run), state.task
    phase, *later = task.phases_left
    summary = describe(decision, f'the phase "{phase.title}"')
    run.emit(Notice(text=summary))
    if decision.approved:
        task.phase, task.phases_left, task.acting = phase.title, later, True
        state.todos = with_new_todos(state.todos, phase.todos)
        run.emit(TodosChanged(todos=state.todos))
        text = run.harness.note("phase_approved", title=phase.title, todos=format_todos(state.open_todos))
    else:
        task.phase, task.phases_left, task.calls_cancelled = None, [], True
        text = run.harness.note("phase_rejected", title=phase.title, reason=reason_note(decision, run))
    run.tell_model(state, Result(text=text, ok=decision.approved, source="person"))
    return Report(summary)
