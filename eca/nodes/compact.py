"""Shrink the view of the conversation. What the task rests on is given again from the state, not from a summary."""

from collections.abc import Iterator
from dataclasses import replace

from eca.core.errors import EcaError
from eca.core.events import Notice
from eca.core.files import file_names
from eca.core.records import Compaction, Decision, Request, Result
from eca.core.state import State
from eca.core.text import some
from eca.models.context.compaction import compact as shrink
from eca.models.context.summary import fitted, summarise
from eca.models.context.view import View
from eca.nodes.context import Report, RunContext
from eca.nodes.prompting.instructions import standing_orders
from eca.tools.todos import listing

_RECENT_TODOS = 30
_SMALLEST_WINDOW = 8000
_SUMMARY_TOKENS = 2000


def compact(state: State, run: RunContext) -> Report:
    view, earlier = run.view(state), run.journal.compaction

    def produce() -> Compaction:
        if "full_history" not in run.harness.context.strategy:
            run.emit(Notice(text=f"Compacting about {view.tokens():,} tokens to fit a window of {view.window or 0:,}."))
        try:
            return shrink(view, lambda cut: "\n\n".join(_standing(cut, state, run, view)), run.ask)
        except EcaError:
            # The user will now enlarge the window, which a new thread must be free to find out.
            run.store.windows.forget(run.settings.model_at_endpoint)
            raise

    made = run.journal.once(Compaction, produce)
    state.task.needs_compaction = False
    if made.usage:
        state.task.steps += 1
        state.task.usage += made.usage
    if made.cut > earlier.cut:
        how = "Replaced earlier turns with a summary"
    else:
        how = (
            "Folded old results" if made.fold > earlier.fold else "Cut long results" if made.cap else "Changed nothing"
        )
    return Report(f"{how}; about {view.tokens():,} tokens now", usage=made.usage)


def compact_all(state: State, run: RunContext) -> Report:
    """At the user's wish, between two tasks: a summary takes the place of every turn."""
    view, cut = run.view(state), run.journal.head + 1
    before = view.tokens()
    # With no window known, what has just been sent is known to fit.
    view = replace(view, window=view.window or max(2 * before, _SMALLEST_WINDOW))
    assert view.window
    summary, usage = summarise(
        view, cut, min(int(view.window * run.harness.context.summary_share), _SUMMARY_TOKENS), run.ask
    )
    standing = "\n\n".join(_standing(cut, state, run, view))
    run.journal.write(Compaction(cut=cut, standing=standing, summary=summary, usage=usage))
    return Report(f"Compacted about {before:,} tokens to {view.tokens():,}", (run.journal.compaction.ref,), usage)


def _standing(cut: int, state: State, run: RunContext, view: View) -> Iterator[str]:
    task, note = state.task, run.harness.note
    if said := list(_said_by_the_user(cut, state, run)):
        yield note("said_before", said=fitted(said, (view.window or 0) * run.harness.context.user_share, view))
    if task.request < cut and not task.ending:
        yield note("task_again", task=run.journal.get(task.request, Request).text)
    yield from standing_orders(state, run)
    if task.phase and not task.ending:
        later = "; ".join(phase.title for phase in task.phases_left) or "none"
        yield note("phase_again", title=task.phase, later=later)
    recent = len(state.todos) - _RECENT_TODOS
    if todos := [todo for todo in state.todos if todo.is_open or todo.id > recent]:
        yield note("todos_again", todos=listing(todos))
    if changed := file_names(run.journal.changes(task.request)):
        yield note("changed_again", files=some(changed, 40))


def _said_by_the_user(cut: int, state: State, run: RunContext) -> Iterator[str]:
    """Any of it may hold a rule, and only the user can say which, so all of it is kept."""
    asked = {result.id: call for call, result in run.journal.exchanges() if result.source == "person"}
    records = run.journal.before(cut)
    for record, following in zip(records, [*run.journal.records[1:], None], strict=False):
        if isinstance(record, Request) and (record.id != state.task.request or state.task.ending):
            yield f"- {record.text}"
        elif isinstance(record, Decision) and record.text:
            about = f" {asked[following.id]}" if isinstance(following, Result) and following.id in asked else ""
            yield f"- ({'answering' if record.approved else 'refusing'}{about}) {record.text}"
