"""The `compact` node: shrink the model's view of the conversation.

The task, the instructions, the todos and the user's words are repeated from the state and the log, so that they do not
depend on a summary.
"""

from collections.abc import Iterator
from dataclasses import replace

from eca.core.errors import EcaError
from eca.core.events import Notice
from eca.core.files import file_names
from eca.core.records import Compaction, Decision, Request, Result
from eca.core.state import State
from eca.core.text import join_names
from eca.models.context.compaction import compact as shrink
from eca.models.context.summary import shorten_to_fit, summarise
from eca.models.context.view import View
from eca.nodes.context import Report, RunContext
from eca.nodes.prompting.instructions import current_instructions
from eca.tools.todos import format_todos

_RECENT_TODOS = 30
_MIN_WINDOW = 8000
_MAX_SUMMARY_TOKENS = 2000


def compact(state: State, run: RunContext) -> Report:
    view, earlier = run.view(state), run.journal.compaction

    had_images = list(view.request().images)

    def produce() -> Compaction:
        if "full_history" not in run.harness.context.strategy:
            goal = f"fit a window of {view.window or 0:,}"
            goal = "keep fewer images" if view.has_too_many_images() else goal
            run.emit(Notice(text=f"Compacting about {view.tokens():,} tokens to {goal}."))
        try:
            return shrink(view, lambda cut: "\n\n".join(_repeated_context(cut, state, run, view)), run.ask)
        except EcaError:
            # The user will probably enlarge the window now. Forget its old size, so that new threads find the new one.
            run.store.windows.forget(run.settings.model_at_endpoint)
            raise

    compaction = run.journal.once(Compaction, produce)
    state.task.needs_compaction = False
    if compaction.usage:
        state.task.steps += 1
        state.task.usage += compaction.usage
    if compaction.cut > earlier.cut:
        how = "Replaced earlier turns with a summary"
    elif compaction.fold > earlier.fold:
        how = "Folded old results"
    elif compaction.images > earlier.images and not compaction.cap and any(had_images):
        how = "Dropped old images"
    else:
        how = "Cut long results" if compaction.cap else "Changed nothing"
    return Report(f"{how}; about {view.tokens():,} tokens now", usage=compaction.usage)


def compact_all(state: State, run: RunContext) -> Report:
    """Replace the whole conversation with a summary. The user can ask for this between two tasks."""
    view, cut = run.view(state), run.journal.head + 1
    before = view.tokens()
    # If the window is unknown, estimate it from the conversation, which fitted when it was last sent.
    view = replace(view, window=view.window or max(2 * before, _MIN_WINDOW))
    assert view.window
    summary, usage = summarise(
        view, cut, min(int(view.window * run.harness.context.summary_share), _MAX_SUMMARY_TOKENS), run.ask
    )
    standing = "\n\n".join(_repeated_context(cut, state, run, view))
    run.journal.write(Compaction(cut=cut, standing=standing, summary=summary, usage=usage))
    return Report(f"Compacted about {before:,} tokens to {view.tokens():,}", (run.journal.compaction.ref,), usage)


def _repeated_context(cut: int, state: State, run: RunContext, view: View) -> Iterator[str]:
    """Yield the texts that the model is given again after the records before `cut` are dropped from its view."""
    task, note = state.task, run.harness.note
    if said := list(_user_messages(cut, state, run)):
        yield note("said_before", said=shorten_to_fit(said, (view.window or 0) * run.harness.context.user_share, view))
    if task.request < cut and not task.ending:
        request = run.journal.get(task.request, Request)
        yield note("task_again", task=request.text)
        if attached := [*request.files, *(image.name for image in request.images)]:
            yield note("attached_again", names=", ".join(attached))
    yield from current_instructions(state, run)
    if task.phase and not task.ending:
        later = "; ".join(phase.title for phase in task.phases_left) or "none"
        yield note("phase_again", title=task.phase, later=later)
    recent = len(state.todos) - _RECENT_TODOS
    if todos := [todo for todo in state.todos if todo.is_open or todo.id > recent]:
        yield note("todos_again", todos=format_todos(todos))
    if changed := file_names(run.journal.changes(task.request)):
        yield note("changed_again", files=join_names(changed, 40))


def _user_messages(cut: int, state: State, run: RunContext) -> Iterator[str]:
    """Yield everything that the user said before `cut`.

    Any message may state a rule, and only the user could say which, so none is left out.
    """
    asked = {result.id: call for call, result in run.journal.exchanges() if result.source == "person"}
    records = run.journal.before(cut)
    for record, following in zip(records, [*run.journal.records[1:], None], strict=False):
        if isinstance(record, Request) and (record.id != state.task.request or state.task.ending):
            yield f"- {record.text}"
        elif isinstance(record, Decision) and record.text:
            about = f" {asked[following.id]}" if isinstance(following, Result) and following.id in asked else ""
            yield f"- ({'answering' if record.approved else 'refusing'}{about}) {record.text}"
