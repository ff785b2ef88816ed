"""The `recall` node, which runs before each model request.

It checks the budgets and the context window, and gives the model memories, reminders and queued messages.
"""

from collections.abc import Iterator

from eca.core.events import Notice, Steered
from eca.core.files import digest
from eca.core.hooks import HeldMessage
from eca.core.records import Briefing, Extensions, Missing, Note, Recalled, Steering, ref_of
from eca.core.state import Ending, State, Status
from eca.core.text import one_line
from eca.nodes.context import Report, RunContext
from eca.nodes.effects.hook_input import hooks_for
from eca.nodes.effects.not_in_snapshots import find_missing_files
from eca.nodes.prompting.briefing import make_briefing
from eca.nodes.prompting.extensions import load_extensions
from eca.nodes.prompting.instructions import current_instructions
from eca.nodes.prompting.memories import recall_memories, was_just_cut
from eca.nodes.prompting.reminders import due_reminders
from eca.nodes.run_hooks import load_hooks
from eca.tools.todos import format_todos


def recall(state: State, run: RunContext) -> Report:
    task, is_new_task = state.task, not state.task.briefed
    if is_new_task:
        state.snapshot = run.journal.once(Briefing, lambda: make_briefing(run)).snapshot
        task.briefed = True
    if not task.ending and (reason := run.options.spent_budget(task, run.harness)):
        task.ending = Ending(status=Status.LIMIT, reason=reason)
    if task.ending:
        return Report(task.ending.reason)

    if task.split:
        if is_new_task:
            load_hooks(state, run)
        return Report("Took the task", (ref_of(task.request),))

    was_cut = was_just_cut(run)
    if extensions := run.journal.maybe(Extensions, lambda: load_extensions(run)):
        state.extensions = extensions.id
        run.sync_toolbox(state)
    run.journal.maybe(Missing, lambda: find_missing_files(run))
    if is_new_task or was_cut:
        run.journal.once(Recalled, lambda: recall_memories(state, run))
    if is_new_task:
        load_hooks(state, run)
    steering = None if task.hook else _take_message(state, run)
    notes = list(_instruction_notes(state, run, is_new_task=is_new_task))
    reminders = {name: text for name, text in due_reminders(state, run) if name not in task.reminded}
    task.reminded += reminders
    for text in dict.fromkeys(reminders.values()):
        notes.append(text)
        run.emit(Notice(text=text))
    if notes:
        run.journal.write(Note(text="\n".join(notes)))
    task.needs_compaction = run.view(state).needs_compaction()
    if is_new_task:
        return Report("Took the task", (ref_of(task.request),))
    if steering:
        return Report(f"Passed on: {one_line(steering.text)}")
    return Report(f"Reminded the model: {', '.join(reminders)}" if reminders else f"Request {task.steps + 1}")


def _take_message(state: State, run: RunContext) -> Steering | None:
    """Pass on the queued messages. If there are hooks for messages, hold the messages for them instead."""

    def hold() -> HeldMessage | None:
        return HeldMessage(text=found.text, through=found.through) if (found := run.inbox.waiting()) else None

    if hooks_for("UserPromptSubmit", state, run):
        if held := run.journal.maybe(HeldMessage, hold):
            run.inbox.clear(Steering(text=held.text, through=held.through))
            state.task.hook = "UserPromptSubmit"
        return None
    if steering := run.journal.maybe(Steering, run.inbox.waiting):
        run.inbox.clear(steering)
        run.emit(Steered(text=steering.text))
    return steering


def _instruction_notes(state: State, run: RunContext, *, is_new_task: bool) -> Iterator[str]:
    """Yield the instructions if they have changed and, for a new task, the todos that earlier tasks left open."""
    instructions = list(current_instructions(state, run))
    if state.instructions != (fingerprint := digest("\n".join(instructions).encode())[:8]):
        state.instructions = fingerprint
        yield from instructions
    if is_new_task and (leftover := [todo for todo in state.todos if todo.is_open]):
        yield run.harness.note("leftover_todos", todos=format_todos(leftover))
