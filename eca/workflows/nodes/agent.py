"""The node of a `task` or `review` stage: run the agent in a child thread, in the workflow's own folder."""

from eca.config.options import matches_writes
from eca.core.children import FAILED, SUCCEEDED, ChildReport, Spawn
from eca.core.errors import UsageError
from eca.core.files import file_names, net_changes
from eca.core.stages import StageWork, Visit
from eca.core.state import Ending, Status, Usage
from eca.core.text import join_names, one_line
from eca.memory.facts import share_facts
from eca.nodes.children.waiting import collect_reports, start_children, wait_for_children
from eca.nodes.context import Report
from eca.nodes.effects.background import record_background_changes
from eca.nodes.effects.outputs import apply_to_state
from eca.workflows.nodes.assignments import assignment_for, items_for
from eca.workflows.nodes.workflow_run import WorkflowRun
from eca.workflows.values import TooLarge
from eca.workspace.ignored import ROUTINE_FILES


def run_agent(flow: WorkflowRun) -> Report:
    stage, state, run = flow.stage, flow.state, flow.run
    try:
        variables = flow.values().variables(stage.verify or "")
        items = items_for(flow)
    except (TooLarge, UsageError) as error:
        return flow.refuse(str(error))
    if stage.verify and (reason := flow.why_forbidden(stage.verify, obeys_mode=False)):
        return flow.refuse(reason)
    if items == []:
        return flow.conclude(Visit(stage=stage.id, passed=True, output=flow.store_output("There were no items.")))
    record_background_changes(state, run)
    spawn = start_children(lambda: Spawn(relation="stage", children=[assignment_for(flow, variables, items)]), run)
    flow.announce(child=spawn.children[0].thread)

    def wait_for_work() -> StageWork:
        wait_for_children(spawn, state, run)
        work = run.children.work_of(spawn.children[0])
        run.snapshots.cover(work.edited_files)
        share_facts(run.store.database, work.thread)
        return work.model_copy(update={"snapshot": run.snapshots.take()})

    apply_to_state(run.journal.once(StageWork, wait_for_work), state, run)
    (child,) = collect_reports(spawn, state, run).children
    if child.status not in (*SUCCEEDED, *FAILED):
        reason = child.why_it_failed
        state.task.ending = Ending(status=Status.LIMIT, reason=f"The stage `{stage.id}` is not finished. {reason}")
        return Report(reason)
    return flow.conclude(_visit(child, flow))


def _visit(child: ChildReport, flow: WorkflowRun) -> Visit:
    stage, run, previous = flow.stage, flow.run, flow.last_visit
    is_pinned = bool(stage.verify or run.options.verify) and not stage.expect
    passed = child.status in SUCCEEDED and not (child.status is Status.UNVERIFIED and is_pinned)
    findings = "" if passed or not stage.review else child.blocked_reason
    works = run.journal.latest(StageWork, previous.id if previous else flow.state.task.request)
    visit = Visit(
        stage=stage.id,
        passed=passed,
        output=flow.store_output("\n\n".join(dict.fromkeys(filter(None, [child.answer, findings])))),
        thread=child.thread,
        proof=child.proof,
        usage=sum((each.usage for each in works), Usage()),
    )
    visit.check = child.check or stage.verify or run.options.verify
    if child.check or child.status is Status.VERIFIED:
        visit.check_passed = True
    elif passed and stage.expect:
        visit.check_passed = False
    if not passed:
        visit.reason = f'the reviewer refused with "{one_line(findings, 300)}".' if findings else child.why_it_failed
    elif stray := _stray_changes(flow):
        visit.passed, visit.reason = False, f"it changed {join_names(stray)} earlier, which is outside its `writes`."
    else:  # why a thread is unverified may not hold for its workflow
        visit.warnings = [text for text in child.warnings if text != child.ending_reason]
    return visit


def _stray_changes(flow: WorkflowRun) -> list[str]:
    """The changes outside `writes` that are still there.

    After a fork or a rewind the stage has a new thread, which does not know what its earlier threads changed.
    """
    stage, run, snapshot = flow.stage, flow.run, flow.state.snapshot
    if stage.writes is None or not snapshot:
        return []
    works = (each for each in run.journal.since(flow.state.task.request) if isinstance(each, StageWork))
    changes = net_changes(change for work in works if work.stage == stage.id for change in work.changes)
    outside = (each for each in changes if not (matches_writes(stage.writes, each.path) or each.why_not_covered))
    left = file_names(each for each in outside if run.store.trees.find(snapshot, each.path) == each.after)
    return [name for name in left if not ROUTINE_FILES.match_file(name)]
