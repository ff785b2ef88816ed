"""The `merge` node: take the work of one child thread."""

from eca.core.children import ChildReports, Merge, Ranking
from eca.core.events import Notice
from eca.core.files import file_names
from eca.core.records import Result
from eca.core.state import Split, State
from eca.core.text import join_names, one_line
from eca.nodes.children.delegations import describe_delegation
from eca.nodes.children.merging import merge_child
from eca.nodes.children.tally import end_attempts, end_items, latest_reports
from eca.nodes.context import Report, RunContext
from eca.nodes.effects.outputs import fit_output


def merge(state: State, run: RunContext) -> Report:
    split = state.task.split
    if split is None:
        merged: Merge | None = _merge_subagent(state, run)
    else:
        merged = _merge_item(split, state, run) if split.relation == "item" else _merge_best_attempt(state, run)
    if merged is None:
        return Report("No attempt passed")
    if not merged.ok:
        return Report(f"Took nothing from {merged.thread}" + (f": {one_line(merged.text, 200)}" if merged.text else ""))
    names = file_names(merged.changes)
    summary = f"Applied {merged.thread}: {join_names(names, 5)}" if names else f"{merged.thread} changed no file"
    if split and names:
        run.emit(Notice(text=f"{summary}."))
    return Report(summary)


def _merge_subagent(state: State, run: RunContext) -> Merge:
    call = state.task.call
    assert call
    child = next(each for each in next(run.journal.latest(ChildReports)).children if each.position == call.index)
    merged = merge_child(child, state, run, is_checked=False)
    text, full = fit_output(describe_delegation(child, merged, run), run.harness.tools.read_chars, run)
    run.tell_model(state, Result(text=text, full=full, ok=merged.ok))
    state.task.acting |= bool(merged.changes)
    return merged


def _merge_item(split: Split, state: State, run: RunContext) -> Merge:
    child = next(run.journal.latest(ChildReports)).children[-split.left_to_merge]
    merged = merge_child(child, state, run, is_checked=True)
    split.left_to_merge -= 1
    if not split.left_to_merge:
        end_items(state, run)
    return merged


def _merge_best_attempt(state: State, run: RunContext) -> Merge | None:
    ranking = next(run.journal.latest(Ranking))
    winner = next((each for each in latest_reports(state, run) if [each.thread] == ranking.best[:1]), None)
    merged = merge_child(winner, state, run, is_checked=True) if winner else None
    end_attempts(ranking, winner, merged, state, run)
    return merged
