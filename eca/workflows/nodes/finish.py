"""The `finish` node of a workflow: work out its status from its checks and its changes, and write the outcome."""

from collections.abc import Iterator

from eca.core.records import Note, Proof, ProofResult
from eca.core.stages import Visit
from eca.core.state import Claim, Ending, Status
from eca.core.text import head_and_tail, join_names, one_line
from eca.nodes.context import Report
from eca.nodes.finish import finish
from eca.nodes.screening.claims import must_check
from eca.nodes.verify import verify
from eca.workflows.definition import END
from eca.workflows.nodes.checks import changed_since, checks
from eca.workflows.nodes.workflow_run import WorkflowRun

_MAX_ANSWER_CHARS = 20_000
_NO_CHECK = "No check passed after the last change."


def finish_workflow(flow: WorkflowRun) -> Report:
    state, run, task = flow.state, flow.run, flow.state.task
    if not task.ending and must_check(state, run):
        _run_users_check(flow)
    if not run.options.keep_background:
        run.jobs.stop_all()
    flow.take_snapshot()
    ending = task.ending = task.ending or _ending(flow)
    answer = head_and_tail(_answer(flow), _MAX_ANSWER_CHARS)
    task.claim = Claim(summary=answer) if answer else None
    proof = _proof(flow) if ending.status is Status.VERIFIED else Proof(level="none", reason=_NO_CHECK)
    task.proved = run.journal.write(ProofResult(proof=proof, check_counts=True)).id
    # A follow-up task in this thread must know what happened.
    report = f"{answer} {ending.reason}".strip()
    note = run.harness.note("workflow_ended", name=flow.position.name, status=ending.status, report=report)
    run.journal.write(Note(text=note))
    return finish(state, run, list(_warnings(flow)))


def _run_users_check(flow: WorkflowRun) -> None:
    """Run the check that was given with the task, unless it has passed on these files or a stage expects it to fail."""
    state, run = flow.state, flow.run
    flow.take_snapshot()
    last = next((each for each in checks(run.journal, state.task.request) if each.command == run.options.verify), None)
    if last and not changed_since(last.record, state, run):
        visit = run.journal.find(last.record)
        if last.passed or (isinstance(visit, Visit) and visit.passed):
            return
    report = verify(state, run)
    state.task.checked = None
    if state.task.check_failed:
        flow.fail(f"Every stage is done, but {report.summary}. ")


def _ending(flow: WorkflowRun) -> Ending:
    state, run = flow.state, flow.run
    if not state.task.touched_files:
        return Ending(status=Status.ANSWERED)
    if not (found := list(checks(run.journal, state.task.request))):
        reason = "no stage has run a check"
    elif changed := changed_since(found[0].record, state, run):
        reason = f"{join_names(changed)} changed after the last check"
    elif failed := [each for each in found if not (each.passed or changed_since(each.record, state, run))]:
        reason = f"`{one_line(failed[0].command)}` fails on the final files"
    else:
        return Ending(status=Status.VERIFIED)
    return Ending(status=Status.UNVERIFIED, reason=f"Not verified: {reason}.")


def _answer(flow: WorkflowRun) -> str:
    """What the failed stage said or printed. Otherwise the agent's last answer, or else the last stage's output."""
    last = flow.last_visit
    if last and not last.passed:
        return "" if _is_gate(last, flow) else flow.output_of(last)
    tasks = (flow.latest_visit(stage.id) for stage in flow.workflow.stages if stage.task)
    return flow.output_of(max(filter(None, tasks), key=lambda visit: visit.id, default=last))


def _is_gate(visit: Visit, flow: WorkflowRun) -> bool:
    stage = flow.workflow.by_id.get(visit.stage)
    return bool(stage and stage.approve)


def _proof(flow: WorkflowRun) -> Proof:
    """A stage's proof holds for the workflow only if no file has changed since."""
    journal = flow.run.journal
    proved = next((each for each in journal.latest(Visit, flow.state.task.request) if each.proof), None)
    if proved and proved.proof and proved.proof.level != "none" and not changed_since(proved.id, flow.state, flow.run):
        return proved.proof
    return Proof(level="passes", reason="A check passed after the last change, and was not compared without it.")


def _warnings(flow: WorkflowRun) -> Iterator[str]:
    last = flow.last_visit
    if last and not last.passed and flow.position.stage == END:
        yield f"The stage `{last.stage}` failed, which its `on_fail` allows: {one_line(last.reason, 400)}"
    for stage in flow.workflow.by_id:
        if visit := flow.latest_visit(stage):
            yield from visit.warnings
