"""Before each model request: brief the model, check the budgets and the window, and give it what memory holds."""

from collections.abc import Iterator

from eca.core.events import Notice
from eca.core.files import digest
from eca.core.records import Briefing, Note, Recollection, ref_of
from eca.core.state import Ending, State, Status
from eca.nodes.parts.briefing import brief
from eca.nodes.parts.orders import standing_orders
from eca.nodes.parts.recollection import is_due, recollect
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

    if opening or is_due(run):
        run.journal.once(Recollection, lambda: recollect(state, run))
    notes = list(_news(state, run, opening=opening))
    reminders = {name: text for name, text in due(state, run) if name not in task.reminded}
    task.reminded += reminders
    for text in dict.fromkeys(reminders.values()):
        notes.append(text)
        run.emit(Notice(text=text))
    if notes:
        run.journal.write(Note(text="\n".join(notes)))
    task.crowded = run.view(state).is_crowded()
    if opening:
        return Report("Took the task", (ref_of(task.request),))
    return Report(f"Reminded the model: {', '.join(reminders)}" if reminders else f"Request {task.steps + 1}")


def _news(state: State, run: Run, *, opening: bool) -> Iterator[str]:
    orders = list(standing_orders(state, run))
    if state.orders != (fingerprint := digest("\n".join(orders).encode())[:8]):
        state.orders = fingerprint
        yield from orders
    if opening and (left := [todo for todo in state.todos if todo.is_open]):
        yield run.harness.note("leftover_todos", todos=listing(left))
