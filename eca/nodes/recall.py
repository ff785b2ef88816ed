"""Before each request: check the budgets and the window, and give the model memories, reminders and queued messages."""

from collections.abc import Iterator

from eca.core.events import Notice, Steered
from eca.core.files import digest
from eca.core.records import Briefing, Extensions, Missing, Note, Recalled, Steering, ref_of
from eca.core.state import Ending, State, Status
from eca.core.text import one_line
from eca.nodes.context import Report, RunContext
from eca.nodes.effects.unkept import find_missing
from eca.nodes.prompting.briefing import brief
from eca.nodes.prompting.extensions import survey
from eca.nodes.prompting.instructions import standing_orders
from eca.nodes.prompting.memories import is_due, recollect
from eca.nodes.prompting.reminders import due
from eca.tools.todos import listing


def recall(state: State, run: RunContext) -> Report:
    task, opening = state.task, not state.task.briefed
    if opening:
        state.snapshot = run.journal.once(Briefing, lambda: brief(run)).snapshot
        task.briefed = True
    if not task.ending and (reason := run.options.spent_budget(task, run.harness)):
        task.ending = Ending(status=Status.LIMIT, reason=reason)
    if task.ending:
        return Report(task.ending.reason)

    was_cut = is_due(run)
    if extensions := run.journal.maybe(Extensions, lambda: survey(run)):
        state.extensions = extensions.id
        run.follow(state)
    run.journal.maybe(Missing, lambda: find_missing(run))
    if opening or was_cut:
        run.journal.once(Recalled, lambda: recollect(state, run))
    if steering := run.journal.maybe(Steering, run.inbox.waiting):
        run.inbox.clear(steering)
        run.emit(Steered(text=steering.text))
    notes = list(_news(state, run, opening=opening))
    reminders = {name: text for name, text in due(state, run) if name not in task.reminded}
    task.reminded += reminders
    for text in dict.fromkeys(reminders.values()):
        notes.append(text)
        run.emit(Notice(text=text))
    if notes:
        run.journal.write(Note(text="\n".join(notes)))
    task.needs_compaction = run.view(state).is_crowded()
    if opening:
        return Report("Took the task", (ref_of(task.request),))
    if steering:
        return Report(f"Passed on: {one_line(steering.text)}")
    return Report(f"Reminded the model: {', '.join(reminders)}" if reminders else f"Request {task.steps + 1}")


def _news(state: State, run: RunContext, *, opening: bool) -> Iterator[str]:
    instructions = list(standing_orders(state, run))
    if state.instructions != (fingerprint := digest("\n".join(instructions).encode())[:8]):
        state.instructions = fingerprint
        yield from instructions
    if opening and (left := [todo for todo in state.todos if todo.is_open]):
        yield run.harness.note("leftover_todos", todos=listing(left))
