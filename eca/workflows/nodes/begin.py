"""The `begin` node: take the task's first snapshot or, for a retry, find the stage at which the workflow goes on."""

from contextlib import suppress
from dataclasses import replace

from eca.core.events import CheckEnded, CheckStarted
from eca.core.records import Briefing, Check, ref_of
from eca.core.stages import Visit
from eca.core.text import one_line
from eca.nodes.context import Report
from eca.nodes.effects.commands import run_to_completion
from eca.nodes.prompting.briefing import make_briefing
from eca.nodes.run_hooks import load_hooks, run_hooks
from eca.tools.proposals import Command
from eca.workflows.definition import END
from eca.workflows.nodes.checks import snapshot_at
from eca.workflows.nodes.workflow_run import WorkflowRun
from eca.workflows.values import TooLarge


def begin(flow: WorkflowRun) -> Report:
    state, run, stage = flow.state, flow.run, flow.position.stage
    if not state.task.briefed:
        state.snapshot = run.journal.once(Briefing, lambda: make_briefing(run)).snapshot
        state.task.briefed = True
        load_hooks(state, run)
        if state.task.hook:
            run_hooks(state, run)
        flow.enter(stage)
        return Report(f"Began the workflow {flow.position.name}", (ref_of(state.task.request),))
    asked = flow.latest_visit(stage)
    before = snapshot_at(asked.id, run.journal) if asked else state.snapshot
    flow.take_snapshot()
    if stage != END and flow.stage.approve and state.snapshot != before:
        # The files were reworked by hand, so the checks that led to the gate must see them.
        checking, last_other = _visits_before_gate(flow)
        if last_other and (failure := _check_again(last_other, flow)):
            flow.fail(failure)
            return Report(failure)
        stage = checking[-1].stage if checking else stage
    flow.enter(stage)
    return Report(f"Went on at {stage}")


def _visits_before_gate(flow: WorkflowRun) -> tuple[list[Visit], Visit | None]:
    """The checks and reviews that led straight to the present gate, newest first, and the visit before them."""
    checking: list[Visit] = []
    for visit in flow.run.journal.latest(Visit, flow.state.task.request):
        stage = flow.workflow.by_id.get(visit.stage)
        if visit.passed and stage and stage.kind in ("verify", "review"):
            checking.append(visit)
        elif visit.stage != flow.stage.id:
            return checking, visit
    return checking, None


def _check_again(visit: Visit, flow: WorkflowRun) -> str:
    """Run a `task` stage's check without its agent, which might undo the rework. Returns a sentence if it fails."""
    stage, run = flow.workflow.by_id.get(visit.stage), flow.run
    if not (stage and visit.check_passed) or stage.each:
        return ""
    if reason := flow.why_forbidden(visit.check):
        return f"{reason} "
    is_pinned = visit.check in (stage.verify, run.options.verify)
    command = Command.for_check(visit.check, run.harness.verification.check_seconds, is_pinned=is_pinned)
    run.emit(CheckStarted(command=visit.check))
    with suppress(TooLarge):
        command = replace(command, variables=flow.values().variables(visit.check))
    check = run_to_completion(command, Check(text=""), flow.state, run)
    run.emit(CheckEnded(command=check.command, ref=check.ref, ok=check.ok, exit_code=check.exit_code, text=check.text))
    return "" if check.ok else f"The check of `{stage.id}`, `{one_line(check.command)}`, fails on the reworked files. "
