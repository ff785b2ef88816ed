"""What the quality gate asks of the thread of a workflow's stage, beyond what it asks of any task."""

from eca.core.files import file_names
from eca.core.records import Check, Evidence, TestEvidence
from eca.core.stages import StrayChanges
from eca.core.state import State
from eca.core.text import join_names, one_line
from eca.nodes.context import RunContext
from eca.workspace.ignored import ROUTINE_FILES


def unmet_rule(check: Check | None, state: State, run: RunContext) -> tuple[str, str] | None:
    """A rule that the claim does not meet: a phrase for the person, and the instruction for the model."""
    options, note = run.options, run.harness.note
    if options.gives_verdict and not state.task.call:
        return "the reviewer gave no verdict", note("verdict_missing")
    if stray := _stray_changes(state, run):
        allowed = ", ".join(options.writes or ()) or "no file"
        instruction = note("stray_changes", files=join_names(stray, 30), allowed=allowed)
        return f"{join_names(stray)} changed, which is outside the stage's `writes`", instruction
    if not options.expects_failure or (check and check.has_failed and not check.void):
        return None
    if check is None:
        return "no check was named", note("failing_check_missing")
    why = f"is no check, as {check.void}" if check.void else "passed" if check.ok else f"did not run ({check.outcome})"
    instruction = note("check_must_fail", command=check.command, why=why, output=check.text)
    return f"`{one_line(check.command)}` {why}, and was expected to fail", instruction


def _stray_changes(state: State, run: RunContext) -> list[str]:
    """The changes outside `writes` that are still there. A log or a report that only the check wrote does not count."""
    if run.options.writes is None:
        return []
    journal, request = run.journal, state.task.request
    calls = (each for each in journal.latest(Evidence, request) if not isinstance(each, TestEvidence))
    by_calls = {change.path for each in calls for change in each.changes}
    outside = [
        each
        for each in journal.changes(request)
        if not run.options.may_write(each.path) and (each.path in by_calls or not ROUTINE_FILES.match_file(each.path))
    ]
    if not file_names(outside):
        return []

    def still_changed() -> StrayChanges:
        left = (each for each in outside if each.path[0] == "/" or run.snapshots.keep(each.path) != each.before)
        return StrayChanges(paths=file_names(left))

    return journal.once(StrayChanges, still_changed).paths
