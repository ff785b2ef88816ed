"""Shrinks a request to fit the context window, dropping as little as possible.

Only the model's view changes; the log keeps everything.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import accumulate

from eca.core.errors import EcaError
from eca.core.images import MAX_IMAGES
from eca.core.records import Compaction, Reply, Request, Result
from eca.models.context.summary import summarise
from eca.models.context.view import View
from eca.models.messages import ModelRequest

_RESULT_CAPS = (8000, 4000, 2000, 1000, 500, 250)  # characters kept per result if the latest turn is too large


def compact(view: View, pinned_text: Callable[[int], str], ask: Callable[[ModelRequest], Reply]) -> Compaction:
    """Choose the mildest compaction that makes the request fit, with a summary if turns have to be cut.

    `pinned_text(cut)` returns the text that must stay in view after a cut at that record, whatever the summary says.
    """
    rules, current = view.harness.context, view.branch.compaction
    unchanged = current.model_copy(update={"usage": None})
    if view.has_too_many_images():  # drop half, so that the next few do not change the start of the request again
        unchanged.images = _start_of_latest_images(view, MAX_IMAGES // 2)
    tokens = view.tokens(unchanged) if unchanged.images > current.images else view.tokens()
    if view.window is None or tokens <= view.window * rules.compact_at:
        return unchanged

    for candidate, share in _candidates(view, unchanged):
        is_new_cut = candidate.cut > current.cut
        if is_new_cut:
            candidate.standing, candidate.summary = pinned_text(candidate.cut), ""
        room = int(view.window * share) - view.tokens(candidate)
        if not is_new_cut and room >= 0:
            return candidate
        wanted = int(view.window * rules.summary_share)
        if is_new_cut and room >= (wanted if share < 1 else 0):
            candidate.summary, candidate.usage = summarise(
                view, candidate.cut, min(wanted, room // 2 if share == 1 else room), ask
            )
            return candidate
    if tokens <= view.window:
        return unchanged
    raise _cannot_fit(view, pinned_text)


def _candidates(view: View, base: Compaction) -> Iterator[tuple[Compaction, float]]:
    """Yield each possible compaction, mildest first, with the share of the window that the request must then fit in.

    Cuts fall between whole turns.
    """
    rules, head = view.harness.context, view.branch.head
    turns = [each.id for each in view.branch.since(base.cut) if isinstance(each, Reply) and not each.fault]
    if "full_history" in rules.strategy or not turns:
        return
    tail, last = _tail_start(view, turns), turns[-1]
    folds = "compact_observations" in rules.strategy

    def variant(**changes: int) -> Compaction:
        return base.model_copy(update={"through": head, "cap": 0, "images": max(base.images, last), **changes})

    if any(view.request().images):  # first drop the images that the model has already seen
        yield variant(), rules.compact_to
    if folds:
        # Aim well below the threshold, or compactions would be too frequent for the provider's cache to pay off.
        yield variant(fold=max(base.fold, tail)), rules.compact_to
        if "llm_summary" not in rules.strategy:
            yield variant(fold=last), (rules.compact_to + rules.compact_at) / 2
    yield variant(cut=tail if tail > turns[0] else base.cut), rules.compact_at
    for share in (rules.compact_at, 1):
        for cap in (0, *_RESULT_CAPS):
            yield variant(cut=last if last > turns[0] else base.cut, cap=cap), share
    yield variant(cut=last if last > turns[0] else base.cut, cap=_RESULT_CAPS[-1], images=head + 1), 1
    yield variant(cut=head + 1), 1  # the model's own last reply is too large


def _start_of_latest_images(view: View, most: int) -> int:
    """The first record from which on there are at most this many images, or else the latest record that has any."""
    records = [each for each in view.branch.records if isinstance(each, Request | Result) and each.images]
    totals = accumulate(len(each.images) for each in reversed(records))
    return records[-max(1, sum(total <= most for total in totals))].id


def _tail_start(view: View, turns: list[int]) -> int:
    """Return the first of the recent turns that are kept word for word. The latest turn is always kept."""
    assert view.window
    fixed_tokens = view.tokens(Compaction(cut=view.branch.head + 1))
    budget = view.window * view.harness.context.tail_share
    return turns[
        min(
            bisect_left(turns, True, key=lambda cut: view.tokens(Compaction(cut=cut)) - fixed_tokens <= budget),
            len(turns) - 1,
        )
    ]


def _cannot_fit(view: View, pinned_text: Callable[[int], str]) -> EcaError:
    if "full_history" in view.harness.context.strategy:
        cause, remedy = "The history, which this harness never compacts,", "choose another `context.strategy`"
        tokens = view.tokens()
    else:
        cause, remedy = "The fixed prompt, with its tools, AGENTS.md and the task,", "shorten them"
        end = view.branch.head + 1
        tokens = min(view.tokens(), view.tokens(Compaction(cut=end, standing=pinned_text(end))))
    return EcaError(
        f"{cause} takes about {tokens:,} tokens, and the model's context window is {view.window:,}. "
        f"Give the model a larger window and resume with --context-window, or {remedy}."
    )
