"""Answer leftover calls, stop what still runs, and write the outcome with its evidence."""

from eca.core.files import file_names
from eca.core.records import Audit, Check, Evidence, Outcome, Reply, Result, Verdict, ref_of
from eca.core.state import State, Status
from eca.core.text import count
from eca.nodes.parts.doubts import doubts, recoveries
from eca.nodes.run import Report, Run


def finish(state: State, run: Run) -> Report:
    task = state.task
    for index in ([task.call.index] if task.call else []) + task.pending:
        run.journal.write(Result(call=index, text=run.harness.note("not_run"), ok=False, source="gate"))
    task.call, task.pending = None, []
    outcome = run.journal.once(Outcome, lambda: _conclude(state, run))
    return Report(f"{outcome.status}, {count(len(outcome.changed_files), 'file')} changed", tuple(outcome.evidence))


def _conclude(state: State, run: Run) -> Outcome:
    run.jobs.clear()
    task, journal = state.task, run.journal
    assert task.ending
    changes = journal.changes(task.request)
    check = journal.get(task.checked, Check) if task.checked else None
    passed = check if task.ending.status is Status.VERIFIED else None
    verdict = next(journal.latest(Verdict, task.request), None)
    warnings = [task.ending.reason, *doubts(changes, passed, task, run)]
    if task.claim and verdict and verdict.accepted and (audit := next(journal.latest(Audit, task.request), None)):
        warnings += (f"Do not rely on the answer: {objection}." for objection in audit.objections)
    warnings += (
        text for each in journal.since(task.request) if isinstance(each, Evidence | Reply) for text in each.warnings
    )
    return Outcome(
        status=task.ending.status,
        answer=task.claim.summary if task.claim else None,
        changed_files=file_names(changes),
        warnings=[text for text in dict.fromkeys(warnings) if text],
        notes=list(recoveries(passed, journal)) if passed else [],
        evidence=[record.ref for record in (check, verdict) if record] or [ref_of(task.request)],
    )
