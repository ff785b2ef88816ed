"""Making a request fit its window, in the gentlest way that works. Only the view changes: the log keeps everything."""

from bisect import bisect_left
from collections.abc import Callable, Iterator

from eca.core.errors import EcaError
from eca.core.records import Compaction, Reply
from eca.models.context.request import ModelRequest
from eca.models.context.summary import summarise
from eca.models.context.view import View

_CAPS = (8000, 4000, 2000, 1000, 500, 250)  # characters left of each result, when the latest turn alone is too large


def compact(view: View, standing: Callable[[int], str], ask: Callable[[ModelRequest], Reply]) -> Compaction:
    """`standing` gives what must outlast a cut at that record, whatever the summary says."""
    assert view.window
    rules, current = view.harness.context, view.branch.compaction
    unchanged = current.model_copy(update={"usage": None})
    if view.tokens() <= view.window * rules.compact_at:
        return unchanged

    for candidate, share in _candidates(view, unchanged):
        is_new_cut = candidate.cut > current.cut
        if is_new_cut:
            candidate.standing, candidate.summary = standing(candidate.cut), ""
        room = int(view.window * share) - view.tokens(candidate)
        if not is_new_cut and room >= 0:
            return candidate
        wanted = int(view.window * rules.summary_share)
        if is_new_cut and room >= (wanted if share < 1 else 0):
            candidate.summary, candidate.usage = summarise(
                view, candidate.cut, min(wanted, room // 2 if share == 1 else room), ask
            )
            return candidate
    if view.tokens() <= view.window:
        return unchanged
    raise _cannot_fit(view, standing)


def _candidates(view: View, base: Compaction) -> Iterator[tuple[Compaction, float]]:
    """Each way to shrink, with the share of the window that it must get under. Cuts fall between whole turns."""
    rules, head = view.harness.context, view.branch.head
    turns = [each.id for each in view.branch.since(base.cut) if isinstance(each, Reply) and not each.fault]
    if "full_history" in rules.strategy or not turns:
        return
    tail, last = _tail(view, turns), turns[-1]
    folds = "compact_observations" in rules.strategy

    def like(**changes: int) -> Compaction:
        return base.model_copy(update={"through": head, "cap": 0, **changes})

    if folds:
        # Well under the mark, or the next compaction would come so soon that the provider's cache never paid.
        yield like(fold=max(base.fold, tail)), rules.compact_to
        if "llm_summary" not in rules.strategy:
            yield like(fold=last), (rules.compact_to + rules.compact_at) / 2
    yield like(cut=tail if tail > turns[0] else base.cut), rules.compact_at
    for share in (rules.compact_at, 1):
        for cap in (0, *_CAPS):
            yield like(cut=last if last > turns[0] else base.cut, cap=cap), share
    yield like(cut=head + 1), 1  # the model's own last reply is too large


def _tail(view: View, turns: list[int]) -> int:
    """The turn from which on everything stays word for word. The latest always does."""
    assert view.window
    bare = view.tokens(Compaction(cut=view.branch.head + 1))
    budget = view.window * view.harness.context.tail_share
    return turns[
        min(bisect_left(turns, True, key=lambda cut: view.tokens(Compaction(cut=cut)) - bare <= budget), len(turns) - 1)
    ]


def _cannot_fit(view: View, standing: Callable[[int], str]) -> EcaError:
    if "full_history" in view.harness.context.strategy:
        cause, remedy = "The history, which the harness keeps whole,", "choose another `context.strategy`"
        tokens = view.tokens()
    else:
        cause, remedy = "The fixed prompt, with its tools, AGENTS.md and the task,", "shorten them"
        end = view.branch.head + 1
        tokens = min(view.tokens(), view.tokens(Compaction(cut=end, standing=standing(end))))
    return EcaError(
        f"{cause} takes about {tokens:,} tokens, and the model's context window is {view.window:,}. "
        f"Give the model a larger window and resume with --context-window, or {remedy}."
    )
