"""The memories that the model is given automatically: the project's facts, and turns that compaction has cut."""

from eca.core.records import Compaction, Recalled, Request, Verdict
from eca.core.state import State
from eca.nodes.context import RunContext

_CHARS_PER_TOKEN = 2.5


def was_just_cut(run: RunContext) -> bool:
    """Whether the latest record is a compaction that cut turns from the model's view."""
    if not isinstance(run.journal.records[-1], Compaction):
        return False
    compactions = run.journal.latest(Compaction)
    return next(compactions).cut > next(compactions, Compaction()).cut


def recall_memories(state: State, run: RunContext) -> Recalled:
    """Search memory for what is relevant to the task and its open todos, leaving out what the model can still see."""
    journal, cut = run.journal, run.journal.compaction.cut
    in_view = "\n".join(each.text for each in journal.latest(Recalled, since=cut))
    facts = [fact for fact in run.memory.facts.current(journal) if f"[{fact.id}] {fact.provenance}" not in in_view]
    query = "\n".join([journal.get(state.task.request, Request).text, *(todo.content for todo in state.open_todos)])
    # Skip the user's own words and the todos, because compaction repeats them in full.
    repeated = {
        each.id for each in journal.records if isinstance(each, Request | Verdict) or getattr(each, "todos", None)
    }
    pack = run.memory.recall(
        query, journal.head, _budget_chars(state, run), facts=facts, every_fact=True, before=cut, skipping=repeated
    )
    return Recalled(text=run.harness.note("recalled", items=pack) if pack.items else "")


def _budget_chars(state: State, run: RunContext) -> int:
    """The number of characters that memories may fill.

    It is at most half of the room left before the next compaction, so that adding memories never triggers one.
    """
    view, rules = run.view(state), run.harness.context
    if view.window is None:
        return rules.memory_chars
    tokens = min(view.window * rules.memory_share, (view.window * rules.compact_at - view.tokens()) / 2)
    return min(rules.memory_chars, int(tokens * _CHARS_PER_TOKEN))
