"""Before each model request: brief the model, check the budget, and remind it of what it seems to have lost."""

from collections.abc import Iterator

from eca.core.events import Notice
from eca.core.records import Briefing, Note, Request
from eca.core.state import Ending, State, Status
from eca.nodes.parts.briefing import brief
from eca.nodes.parts.reminders import due
from eca.nodes.run import Report, Run
from eca.tools.todos import listing


def recall(state: State, run: Run) -> Report:
    task, opening = state.task, not state.task.briefed
    if opening:
        state.snapshot = run.journal.once(Briefing, lambda: brief(run)).snapshot
        task.briefed = True
    if not task.ending and (reason := run.options.spent_budget(task, run.harness)):
        task.ending = Ending(status=Status.LIMIT, reason=reason)
    if task.ending:
        return Report(task.ending.reason)

    notes = list(_standing_orders(state, run, opening=opening))
    reminders = {name: text for name, text in due(state, run) if name not in task.reminded}
    task.reminded += reminders
    for text in dict.fromkeys(reminders.values()):
        notes.append(text)
        run.emit(Notice(text=text))
    if notes:
        run.journal.write(Note(text="\n".join(notes)))
    if opening:
        return Report("Took the task", (run.journal.get(task.request, Request).ref,))
    return Report(f"Reminded the model: {', '.join(reminders)}" if reminders else f"Request {task.steps + 1}")


def _standing_orders(state: State, run: Run, *, opening: bool) -> Iterator[str]:
    """Told as messages and not in the system prompt, so that a change leaves the provider's cache valid."""
    if state.workspace not in (None, run.options.workspace):
        yield run.harness.note("moved", old=state.workspace, new=run.options.workspace)
    state.workspace = run.options.workspace
    if state.mode != run.options.mode:
        state.mode = run.options.mode
        yield run.harness.note(f"mode_{state.mode}")
    if opening and run.options.sandbox:
        yield run.harness.note("sandbox")
    if opening and run.options.verify:
        yield run.harness.note("pinned_check", command=run.options.verify)
    if opening and (left := [todo for todo in state.todos if todo.is_open]):
        yield run.harness.note("leftover_todos", todos=listing(left))
