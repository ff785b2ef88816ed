"""After each result: take it into the state and into memory, and cite it as evidence."""

from eca.core.events import CallEnded, TodosChanged
from eca.core.files import file_names
from eca.core.records import Note, Result
from eca.core.state import State
from eca.core.text import head_and_tail, some
from eca.nodes.context import Report, RunContext
from eca.nodes.screening.approvals import about_phase
from eca.workspace.diffs import patch

_DIFF_FILES = 20
_DIFF_CHARS = 20_000


def record(state: State, run: RunContext) -> Report:
    task = state.task
    report = _take_result(state, run) if task.call else Report("Told the model", (next(run.journal.latest(Note)).ref,))
    task.call = None
    if task.phases_left and task.phase is None:
        task.waiting = about_phase(task.phases_left)
    return report


def _take_result(state: State, run: RunContext) -> Report:
    result = next(run.journal.latest(Result))
    run.memory.take_in(result)
    call = run.journal.call(result.call)
    diff = patch(result.changes[:_DIFF_FILES], run.store.blobs).decode(errors="replace")
    told = result.model_dump(include={"ok", "source", "text", "command"})
    run.emit(CallEnded(tool=call.name, ref=result.ref, diff=head_and_tail(diff, _DIFF_CHARS), **told))
    if result.agent:
        state.task.agent, (state.agent, state.persona) = "", result.agent
    if result.todos is not None:
        state.todos = result.todos
        run.emit(TodosChanged(todos=state.todos))
    changed = file_names(result.changes)
    return Report(f"Result of {call.name}" + (f"; changed {some(changed, 5)}" if changed else ""), (result.ref,))
