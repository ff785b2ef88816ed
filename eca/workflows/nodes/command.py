"""The node of a `run` or `verify` stage: run its command once. If the result is not known, a person decides."""

from eca.core.files import file_names
from eca.core.stages import StageCommand, StageWork, Visit
from eca.core.state import Waiting
from eca.core.text import head_and_tail, join_names, one_line
from eca.nodes.context import Report
from eca.nodes.effects.commands import run_command
from eca.nodes.effects.decisions import await_decision
from eca.nodes.effects.outputs import apply_to_state
from eca.tools.proposals import Command
from eca.workflows.nodes.workflow_run import WorkflowRun
from eca.workflows.values import TooLarge
from eca.workspace.ignored import ROUTINE_FILES

_DEFAULT_SECONDS = 3600
_MAX_SHOWN_CHARS = 2000
_RETRY, _PASS, _FAIL = _CHOICES = ["retry", "pass", "fail"]


def run_stage_command(flow: WorkflowRun) -> Report:
    stage, state, run = flow.stage, flow.state, flow.run
    # There is a result already if the person has been asked about it, or if a rewind recorded it.
    ran = next(run.journal.latest(StageCommand, flow.position.since + 1), None)
    if ran and state.task.waiting:
        return _follow_choice(ran, flow)
    flow.announce()
    while ran is None or (ran.ending == "stopped" and stage.verify):  # a check that Ctrl-C stopped is safe to repeat
        try:
            variables = flow.values().variables(stage.text)
        except TooLarge as error:
            return flow.refuse(str(error))
        if reason := flow.why_forbidden(stage.text):
            return flow.refuse(reason)
        seconds = stage.timeout or (run.harness.verification.check_seconds if stage.verify else _DEFAULT_SECONDS)
        command = Command(stage.text, seconds, variables=variables, keeps_stdout=bool(stage.run))
        ran = run_command(command, StageCommand(text=""), state, run)
        apply_to_state(ran, state, run)
    if ran.ending in ("stopped", "unknown"):
        state.task.waiting = _question(ran, flow)
        return Report(f"The outcome of `{one_line(ran.command)}` is not known")
    return flow.conclude(_visit(ran, flow))


def _visit(ran: StageCommand, flow: WorkflowRun) -> Visit:
    stage = flow.stage
    visit = Visit(stage=stage.id, passed=ran.has_failed if stage.expect else ran.ok, output=ran.output)
    if not visit.passed:
        how = "timed out" if ran.ending == "timeout" else f"exited with {ran.exit_code}"
        visit.reason = f"`{one_line(ran.command)}` {how}{', and was expected to run and fail' if stage.expect else ''}."
    if stage.verify and (outdated := _work_changed_by(ran, flow)):
        visit.warnings = [f"{join_names(outdated)} changed while `{one_line(ran.command)}` ran."]
    elif stage.verify:
        visit.check, visit.check_passed = ran.command, ran.ok
    return visit


def _work_changed_by(check: StageCommand, flow: WorkflowRun) -> list[str]:
    """The agent's files that changed during a check, which may have read them first. Others are its own output."""
    works = flow.run.journal.latest(StageWork, flow.state.task.request) if check.changes else ()
    changed = {change.path for work in works for change in work.changes}
    return [name for name in file_names(check.changes) if name in changed and not ROUTINE_FILES.match_file(name)]


def _question(ran: StageCommand, flow: WorkflowRun) -> Waiting:
    cause = "It was stopped" if ran.ending == "stopped" else "The machine or its supervisor stopped while it ran"
    changed = f"\nChanged meanwhile: {join_names(names)}" if (names := file_names(ran.changes)) else ""
    return Waiting(
        kind="question",
        prompt=f"The outcome of `{ran.command}` in the stage `{flow.stage.id}` is unknown. What now?",
        options=_CHOICES,
        detail=f"{head_and_tail(flow.run.store.blobs.get(ran.output).decode(), _MAX_SHOWN_CHARS)}{changed}".strip(),
        reason=f"{cause}, so it may have done all, part or none of its work. "
        f"`{_RETRY}` runs it again. `{_PASS}` and `{_FAIL}` go on as if the stage had passed or failed.",
    )


def _follow_choice(ran: StageCommand, flow: WorkflowRun) -> Report:
    choice = await_decision(flow.state, flow.run).text.strip(" .").lower()
    if choice == _RETRY:
        flow.enter(flow.stage.id)
        return Report(f"The user chose to run `{one_line(ran.command)}` again")
    if choice not in _CHOICES:
        flow.state.task.waiting = waiting = _question(ran, flow)
        waiting.prompt += f" Answer {_RETRY}, {_PASS} or {_FAIL}."
        return Report(f"Asked again, since `{one_line(choice)}` is not one of the choices")
    visit = Visit(stage=flow.stage.id, passed=choice == _PASS, output=ran.output)
    if visit.passed:
        visit.warnings = [f"The outcome of `{one_line(ran.command)}` is unknown. You chose to take it as passed."]
    else:
        visit.reason = f"the outcome of `{one_line(ran.command)}` is unknown, and you chose to take it as failed."
    return flow.conclude(visit)
