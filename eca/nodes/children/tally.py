"""Ending a task that was split into attempts or items."""

from collections.abc import Sequence
from contextlib import closing

from eca.core.children import FAILED, SUCCEEDED, ChildReport, ChildReports, Item, Merge, Ranking, Tally
from eca.core.records import Note, Proof, ProofResult
from eca.core.state import Claim, Ending, State, Status
from eca.core.text import count, join_names, one_line
from eca.nodes.children.merging import copy_for, failure_of
from eca.nodes.context import RunContext
from eca.proof.changes import ChangeSet, Side


def latest_reports(state: State, run: RunContext) -> list[ChildReport]:
    """The latest report of each attempt or item. After a retry, they come from several rounds."""
    rounds = [each for each in run.journal.latest(ChildReports, state.task.request) if each.relation != "review"]
    by_position = {child.position: child for each in reversed(rounds) for child in each.children}
    return [by_position[position] for position in sorted(by_position)]


def end_items(state: State, run: RunContext) -> None:
    children, earlier = latest_reports(state, run), next(run.journal.latest(Tally, state.task.request), None)
    merges = {each.thread: each for each in run.journal.latest(Merge, earlier.id if earlier else state.task.request)}
    items = [
        earlier.items[child.position].model_copy()
        if earlier and child.thread not in merges
        else _item(child, merges[child.thread])
        for child in children
    ]
    _check_together(items, children, state, run)
    run.journal.write(Tally(items=items))
    applied, failed = [each for each in items if each.applied], [each.item for each in items if not each.passed]
    unchecked = [each.item for each in applied if each.status is not Status.VERIFIED]
    if failed:
        names = join_names(list(map(one_line, failed)), 5)
        reason = f"{len(failed)} of {count(len(items), 'item')} did not succeed: {names}."
        ending = Ending(status=Status.FAILED, reason=f"{reason}{_how_to_retry(run)}")
    elif unchecked:
        ending = Ending(
            status=Status.UNVERIFIED, reason=f"Not verified: no check passed for {join_names(unchecked, 5)}."
        )
    else:
        ending = Ending(status=Status.VERIFIED if applied else Status.ANSWERED)
    proved = sum(each.proof == "proved" for each in applied)
    level = "none" if unchecked or failed else "proved" if proved == len(applied) else "passes"
    proof = Proof(level=level, reason=f"{proved} of {count(len(items), 'item')} made a failing test pass.")
    answer = f"Applied {len(applied)} of {count(len(items), 'item')}."
    _end(ending, answer, proof, [each.status for each in items], state, run)


def _check_together(items: Sequence[Item], children: Sequence[ChildReport], state: State, run: RunContext) -> None:
    """A later item may have broken an earlier one, so run each check that has not yet run on the final files."""
    last = next((each.thread for each in run.journal.latest(Merge, state.task.request) if each.changes), None)
    checks = {each.thread: run.options.verify or each.check for each in children}
    with closing(copy_for(ChangeSet([], run.harness.verification), "all items", state, run)) as copy:
        for item, child in zip(items, children, strict=True):
            script = checks[child.thread]
            has_run = child.thread == last or (script == checks.get(last or "") and "ECA_ITEM" not in script)
            is_due = item.passed and item.status is Status.VERIFIED and not has_run
            if is_due and (failure := failure_of(script, child, Side("with every item applied", {}), copy, run)):
                item.passed, item.reason = False, f"It was applied, but with the other items applied too, {failure}."


def end_attempts(
    ranking: Ranking, winner: ChildReport | None, merge: Merge | None, state: State, run: RunContext
) -> None:
    is_applied = bool(winner and merge and merge.ok)
    attempts = [each.model_copy(update={"chosen": [each.thread] == ranking.best[:1]}) for each in ranking.attempts]
    run.journal.write(Tally(attempts=attempts, reason=ranking.reason))
    if winner and is_applied:
        ending = Ending(status=winner.status, reason=" ".join(winner.warnings))
    elif merge:
        ending = Ending(status=Status.FAILED, reason=f"The best attempt was not applied. {merge.text}")
    else:
        reasons = dict.fromkeys(each.why_it_failed for each in latest_reports(state, run))
        reason = (
            f"No attempt passed, so nothing was applied. `eca apply ID` takes an attempt's work. {' '.join(reasons)}"
        )
        ending = Ending(status=Status.FAILED, reason=f"{reason}{_how_to_retry(run)}")
    proof = winner.proof if winner and is_applied else None
    _end(ending, winner.answer if winner else "", proof, [each.status for each in attempts], state, run)


def _how_to_retry(run: RunContext) -> str:
    """A stage is retried by its workflow, which gives the command."""
    return (
        ""
        if run.thread.is_stage
        else f" To try again, also with other flags, run `eca resume {run.thread.id} --retry`."
    )


def _item(child: ChildReport, merge: Merge) -> Item:
    problems = (
        [child.why_it_failed, merge.text]
        if child.status not in SUCCEEDED
        else [merge.text, *merge.warnings, *child.warnings]
    )
    return Item(
        item=child.item or "",
        thread=child.thread,
        status=child.status,
        applied=merge.ok and child.status is not Status.ANSWERED,
        reason=" ".join(filter(None, problems))
        or (one_line(child.answer, 200) if child.status is Status.ANSWERED else ""),
        proof=child.proof.level if child.proof else None,
        passed=merge.ok,
    )


def _end(
    ending: Ending, answer: str, proof: Proof | None, statuses: Sequence[Status], state: State, run: RunContext
) -> None:
    task = state.task
    is_cut_short = ending.status is Status.FAILED and any(each not in (*SUCCEEDED, *FAILED) for each in statuses)
    if is_cut_short and (reason := run.options.spent_budget(task, run.harness)):
        ending = Ending(status=Status.LIMIT, reason=reason)
    task.ending, task.claim = ending, Claim(summary=answer) if answer else None
    task.proved = run.journal.write(ProofResult(proof=proof, check_counts=True)).id if proof else None
    # A follow-up task in this thread must know what happened.
    run.journal.write(
        Note(text=run.harness.note("split_ended", status=ending.status, report=f"{answer} {ending.reason}"))
    )
