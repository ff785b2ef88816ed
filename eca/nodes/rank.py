"""The `rank` node: find the best attempt by its evidence. No model is asked."""

from collections.abc import Callable, Sequence
from contextlib import closing

from eca.core.children import Attempt, ChildReport, Ranking
from eca.core.state import State, Status
from eca.nodes.children.merging import copy_for
from eca.nodes.children.tally import latest_reports
from eca.nodes.context import Report, RunContext
from eca.nodes.effects.copy_runs import run_in_copy
from eca.nodes.effects.reports import stored_results
from eca.nodes.screening.task_changes import edits_of
from eca.proof.changes import ChangeSet, Side
from eca.tools.proposals import Command
from eca.workspace.diffs import patch

Score = Callable[[Attempt], int]


def rank(state: State, run: RunContext) -> Report:
    children = {each.thread: each for each in latest_reports(state, run)}
    attempts = [
        Attempt(thread=each.thread, status=each.status, proof=each.proof, changed_lines=_changed_lines(each, run))
        for each in children.values()
    ]
    best, reason = _passing(attempts, run), "it is the only one that passed"

    def keep_best(score: Score, why: str) -> None:
        nonlocal best, reason
        top = [each for each in best if score(each) == max(map(score, best))]
        best, reason = top, why if len(top) < len(best) else reason

    keep_best(_keeps_other_tests, "it leaves the other tests as they were")
    keep_best(lambda each: bool(each.proof and each.proof.level == "proved"), "it is proved")
    if len(best) > 1:
        _try_each_others_tests(best, children, state, run)
        keep_best(lambda each: each.passed_tests - each.other_tests, "it fails the fewest of the others' new tests")
    best.sort(key=lambda each: each.changed_lines)
    if len(best) > 1:
        is_smallest = best[0].changed_lines < best[1].changed_lines
        reason = "it has the smallest diff" if is_smallest else "it is the first of those with equal evidence"
    state.task.review = "due" if run.options.review and len(best) > 1 else "none"
    reason = f"{best[0].thread} was chosen, because {reason}." if best else ""
    run.journal.write(Ranking(attempts=attempts, best=[each.thread for each in best], reason=reason))
    return Report(reason or "No attempt passed")


def _passing(attempts: Sequence[Attempt], run: RunContext) -> list[Attempt]:
    """The verified attempts. Only if no attempt had a check that failed do the others count."""
    statuses = {each.status for each in attempts}
    has_failed_check = Status.FAILED in statuses and not run.options.expects_failure
    accepted = [Status.VERIFIED] + ([] if has_failed_check else [Status.UNVERIFIED, Status.ANSWERED])
    wanted = next((status for status in accepted if status in statuses), None)
    return [each for each in attempts if each.status is wanted]


def _keeps_other_tests(attempt: Attempt) -> bool:
    return not (attempt.proof and (attempt.proof.broken or attempt.proof.removed or attempt.proof.unknown))


def _changed_lines(child: ChildReport, run: RunContext) -> int:
    lines = patch(child.changes, run.store.blobs).splitlines()
    return sum(line.startswith((b"+", b"-")) and not line.startswith((b"+++ ", b"--- ")) for line in lines)


def _try_each_others_tests(
    attempts: Sequence[Attempt], children: dict[str, ChildReport], state: State, run: RunContext
) -> None:
    """Run each attempt's code with the test files and the check of each other attempt that passed, and count."""
    rules, blobs = run.harness.verification, run.store.blobs
    changes = {name: ChangeSet(edits_of(each.changes, blobs), rules, each.check) for name, each in children.items()}
    everything = ChangeSet([edit for each in changes.values() for edit in each.edits], rules)
    with closing(copy_for(everything, "rank", state, run)) as copy:
        for author in (each for each in children.values() if each.check):
            theirs = changes[author.thread]
            results = stored_results(author.check_results, blobs).values()
            new = [test.name for test in results if test.outcome == "passed" and theirs.definitions.added_in(test)]
            command = Command.for_check(author.check, rules.check_seconds, is_pinned=bool(run.options.verify))
            for attempt in (each for each in attempts if new and each.thread != author.thread):
                files = {**everything.before.files, **changes[attempt.thread].with_tests_of(theirs)}
                ran = run_in_copy(
                    command, Side(f"{attempt.thread} with the tests of {author.thread}", files), copy, run
                )
                attempt.other_tests += len(new)
                attempt.passed_tests += sum(ran.outcome_of(name) == "passed" for name in new)
