"""The `record` node: apply a call's result to the state and to memory, and cite it as evidence."""

from eca.core.events import CallEnded, TodosChanged
from eca.core.files import file_names
from eca.core.records import FolderInstructions, Note, Result
from eca.core.state import State
from eca.core.text import join_names
from eca.nodes.context import Report, RunContext
from eca.nodes.prompting.folder_instructions import find_folder_instructions
from eca.nodes.screening.approvals import approval_for_phase
from eca.workspace.diffs import patch_excerpt


def record(state: State, run: RunContext) -> Report:
    task = state.task
    if task.call:
        report = _record_result(state, run)
    else:
        report = Report("Told the model", (next(run.journal.latest(Note)).ref,))
    task.call = None
    if task.phases_left and task.phase is None:
        task.waiting = approval_for_phase(task.phases_left)
    return report


def _record_result(state: State, run: RunContext) -> Report:
    result = next(run.journal.latest(Result))
    run.memory.learn_from(result)
    call = run.journal.call(result.call)
    diff = patch_excerpt(result.changes, run.store.blobs)
    fields = result.model_dump(include={"ok", "source", "text", "command"}) | {"id": run.journal.call_id(result.call)}
    run.emit(CallEnded(tool=call.name, ref=result.ref, diff=diff, **fields))
    run.journal.maybe(FolderInstructions, lambda: find_folder_instructions(result, state, run))
    if result.agent:
        state.task.agent, (state.agent, state.persona) = "", result.agent
    if result.todos is not None:
        state.todos = result.todos
        run.emit(TodosChanged(todos=state.todos))
    changed = file_names(result.changes)
    return Report(f"Result of {call.name}" + (f"; changed {join_names(changed, 5)}" if changed else ""), (result.ref,))
