"""What memory brings back unasked: the project's facts, and what a cut has taken from the model's view."""

from eca.core.records import Compaction, Recalled, Request, Verdict
from eca.core.state import State
from eca.nodes.context import RunContext

_CHARS_A_TOKEN = 2.5


def is_due(run: RunContext) -> bool:
    """Whether turns have just been cut."""
    if not isinstance(run.journal.records[-1], Compaction):
        return False
    compactions = run.journal.latest(Compaction)
    return next(compactions).cut > next(compactions, Compaction()).cut


def recollect(state: State, run: RunContext) -> Recalled:
    journal, cut = run.journal, run.journal.compaction.cut
    in_view = "\n".join(each.text for each in journal.latest(Recalled, since=cut))
    facts = [fact for fact in run.memory.facts.current(journal) if f"[{fact.id}] {fact.provenance}" not in in_view]
    query = "\n".join([journal.get(state.task.request, Request).text, *(todo.content for todo in state.open_todos)])
    # The user's own words and the todos are given again whole after a cut.
    said = {each.id for each in journal.records if isinstance(each, Request | Verdict) or getattr(each, "todos", None)}
    pack = run.memory.recall(
        query, journal.head, _room(state, run), facts=facts, every_fact=True, before=cut, skipping=said
    )
    return Recalled(text=run.harness.note("recalled", items=pack) if pack.items else "")


def _room(state: State, run: RunContext) -> int:
    """In characters. It takes at most half of what is left, so that it never brings on the next compaction."""
    view, rules = run.view(state), run.harness.context
    if view.window is None:
        return rules.memory_chars
    tokens = min(view.window * rules.memory_share, (view.window * rules.compact_at - view.tokens()) / 2)
    return min(rules.memory_chars, int(tokens * _CHARS_A_TOKEN))
