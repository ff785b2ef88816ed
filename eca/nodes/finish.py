"""The `finish` node: answer leftover calls, stop background processes, and write the outcome with its evidence."""

from collections.abc import Iterator, Sequence

from eca.core.files import file_names
from eca.core.records import (
    Audit,
    Check,
    Evidence,
    Missing,
    Outcome,
    Proof,
    ProofResult,
    Reply,
    Result,
    Verdict,
    ref_of,
)
from eca.core.state import Ending, State, Status, Task
from eca.core.text import count, join_names, one_line
from eca.nodes.children.reviews import review_notes, review_warnings
from eca.nodes.context import Report, RunContext
from eca.nodes.effects.background import record_background_changes
from eca.nodes.effects.late_edits import edited_since_check
from eca.nodes.effects.not_in_snapshots import worker_folder_warnings
from eca.nodes.screening.check_warnings import check_warnings, fixed_check_notes
from eca.proof.baseline import remove_baselines
from eca.proof.levels import PROOF_IS_OFF
from eca.workspace.ignored import ROUTINE_FILES


def finish(state: State, run: RunContext, more_warnings: Sequence[str] = ()) -> Report:
    task = state.task
    for index in ([task.call.index] if task.call else []) + task.pending:
        run.journal.write(Result(call=index, text=run.harness.note("not_run"), ok=False, source="gate"))
    task.call, task.pending = None, []
    more_warnings = [*more_warnings, *_stop_background(state, run)]
    if task.ending and task.ending.status is Status.VERIFIED and (edited := edited_since_check(state, run)):
        reason = f"Not verified: {join_names(edited)} changed after the check."
        task.ending = Ending(status=Status.UNVERIFIED, reason=reason)
    outcome = run.journal.once(Outcome, lambda: _make_outcome(state, run, more_warnings))
    return Report(f"{outcome.status}, {count(len(outcome.changed_files), 'file')} changed", tuple(outcome.evidence))


def _stop_background(state: State, run: RunContext) -> list[str]:
    """Stop the background processes, and mark the task as unverified if they changed files after the check.

    Routine files, such as logs, need no check and do not count.
    """
    stopped = [] if run.options.keep_background else run.jobs.background_commands()
    if not run.options.keep_background:
        run.jobs.stop_all()
    if run.thread.works_alone:  # nobody could reach them later
        run.processes.stop_running()
    late_changes, task = record_background_changes(state, run), state.task
    unchecked = [
        name for name in file_names(late_changes.changes if late_changes else ()) if not ROUTINE_FILES.match_file(name)
    ]
    if unchecked and task.ending and task.ending.status in (Status.VERIFIED, Status.ANSWERED):
        reason = f"Not verified: {join_names(unchecked)} changed at the very end, while a background process ran."
        task.ending = Ending(status=Status.UNVERIFIED, reason=reason)
    return [
        f"Stopped what `{one_line(each, 60)}` left running. Only a named background process outlives its task."
        for each in stopped
    ]


def _make_outcome(state: State, run: RunContext, more_warnings: Sequence[str]) -> Outcome:
    if not (run.options.keep_background and run.jobs.had_background()):
        run.jobs.clear()
    remove_baselines(run.store.home, run.thread.id)
    task, journal = state.task, run.journal
    assert task.ending
    changes = journal.changes(task.request)
    check = journal.get(task.checked, Check) if task.checked else None
    passed = check if task.ending.status is Status.VERIFIED else None
    verdict = next(journal.latest(Verdict, task.request), None)
    proof = _final_proof(task, passed, run) if task.touched_files else None
    is_proved = proof is not None and proof.level == "proved"
    warnings = [task.ending.reason, *check_warnings(changes, passed, task, run, is_proved=is_proved)]
    warnings += [*_warnings(state, verdict, run), *more_warnings]
    return Outcome(
        status=task.ending.status,
        answer=task.claim.summary if task.claim else None,
        changed_files=file_names(changes),
        warnings=[text for text in dict.fromkeys(warnings) if text],
        notes=[
            *(fixed_check_notes(passed, journal) if passed and not is_proved else ()),
            *review_notes(state, run),
            *_process_notes(run),
        ],
        proof=proof,
        evidence=[record.ref for record in (check, verdict) if record] or [ref_of(task.request)],
    )


def _process_notes(run: RunContext) -> Iterator[str]:
    if names := [each.name for each in run.processes.running()]:
        yield f"Still running: {join_names(names)}. Stop with `eca ps --stop {run.thread.owner}`."


def _final_proof(task: Task, passed: Check | None, run: RunContext) -> Proof:
    if not task.proved:
        return Proof(level="passes", reason=PROOF_IS_OFF) if passed else Proof(level="none", reason="No check passed.")
    proof = run.journal.get(task.proved, ProofResult).proof
    if proof.level != "none" and task.ending and task.ending.status is Status.UNVERIFIED:
        return proof.model_copy(update={"level": "none", "fixed": [], "reason": "Files changed after the check."})
    return proof


def _warnings(state: State, verdict: Verdict | None, run: RunContext) -> Iterator[str]:
    task, journal = state.task, run.journal
    if later := [phase.title for phase in task.phases_left]:
        yield f"The plan stopped with {count(len(later), 'phase')} not begun: {'; '.join(later)}"
    if uncertain := journal.uncertain_files(task.request):
        yield f"It is uncertain whether the thread or someone else changed {join_names(uncertain, 50)}."
    covered = (each for each in journal.changes(task.request) if not (each.why_not_covered or each.is_folder))
    if reverted := [each.path for each in covered if run.snapshots.keep(each.path) == each.before]:
        yield f"The thread's changes to {join_names(reverted, 50)} are gone: someone else has reverted them."
    if task.claim and verdict and verdict.accepted and (audit := next(journal.latest(Audit, task.request), None)):
        yield from (f"Do not rely on the answer: {objection}." for objection in audit.objections)
    for record in journal.since(task.request):
        if isinstance(record, Evidence | Reply | Missing):
            yield from record.warnings
    yield from review_warnings(state, run)
    yield from worker_folder_warnings(run)
