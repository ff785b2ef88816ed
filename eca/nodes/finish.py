"""Answer leftover calls, stop what still runs, and write the outcome with its evidence."""

from collections.abc import Iterator

from eca.core.files import file_names
from eca.core.records import Audit, Check, Evidence, Missing, Outcome, Reply, Result, Verdict, ref_of
from eca.core.state import Ending, State, Status
from eca.core.text import count, some
from eca.nodes.context import Report, RunContext
from eca.nodes.effects.background import record_background_changes
from eca.nodes.effects.unkept import where_unkept
from eca.nodes.screening.check_warnings import check_warnings, recoveries
from eca.workspace.ignored import ROUTINE_FILES


def finish(state: State, run: RunContext) -> Report:
    task = state.task
    for index in ([task.call.index] if task.call else []) + task.pending:
        run.journal.write(Result(call=index, text=run.harness.note("not_run"), ok=False, source="gate"))
    task.call, task.pending = None, []
    _stop_background(state, run)
    outcome = run.journal.once(Outcome, lambda: _conclude(state, run))
    return Report(f"{outcome.status}, {count(len(outcome.changed_files), 'file')} changed", tuple(outcome.evidence))


def _stop_background(state: State, run: RunContext) -> None:
    """A process can change files until it is stopped. No check has seen those changes, though a log needs none."""
    run.jobs.stop_all()
    late, task = record_background_changes(state, run), state.task
    unchecked = [name for name in file_names(late.changes if late else ()) if not ROUTINE_FILES.match_file(name)]
    if unchecked and task.ending and task.ending.status in (Status.VERIFIED, Status.ANSWERED):
        reason = f"Not verified: {some(unchecked)} changed at the very end, while a background process ran."
        task.ending = Ending(status=Status.UNVERIFIED, reason=reason)


def _conclude(state: State, run: RunContext) -> Outcome:
    run.jobs.clear()
    task, journal = state.task, run.journal
    assert task.ending
    changes = journal.changes(task.request)
    check = journal.get(task.checked, Check) if task.checked else None
    passed = check if task.ending.status is Status.VERIFIED else None
    verdict = next(journal.latest(Verdict, task.request), None)
    warnings = [task.ending.reason, *check_warnings(changes, passed, task, run), *_warnings(state, verdict, run)]
    return Outcome(
        status=task.ending.status,
        answer=task.claim.summary if task.claim else None,
        changed_files=file_names(changes),
        warnings=[text for text in dict.fromkeys(warnings) if text],
        notes=list(recoveries(passed, journal)) if passed else [],
        evidence=[record.ref for record in (check, verdict) if record] or [ref_of(task.request)],
    )


def _warnings(state: State, verdict: Verdict | None, run: RunContext) -> Iterator[str]:
    task, journal = state.task, run.journal
    if later := [phase.title for phase in task.phases_left]:
        yield f"The plan stopped with {count(len(later), 'phase')} not begun: {'; '.join(later)}"
    if uncertain := journal.uncertain_files(task.request):
        yield f"It is uncertain whether the thread or someone else changed {some(uncertain, 50)}."
    covered = (each for each in journal.changes(task.request) if not (each.why_not_covered or each.is_folder))
    if reverted := [each.path for each in covered if run.snapshots.keep(each.path) == each.before]:
        yield f"The thread's changes to {some(reverted, 50)} are gone: someone else has reverted them."
    if task.claim and verdict and verdict.accepted and (audit := next(journal.latest(Audit, task.request), None)):
        yield from (f"Do not rely on the answer: {objection}." for objection in audit.objections)
    for record in journal.since(task.request):
        yield from record.warnings if isinstance(record, Evidence | Reply | Missing) else ()
    yield from where_unkept(run)
