"""What a stage's thread is to do, and whether that is a new thread or the one from the stage's last visit."""

import json

from eca.core.children import Assignment, ChildReports, Spawn, StageRules
from eca.core.git import repository_root
from eca.core.records import Jump
from eca.core.stages import StageWork, Visit
from eca.core.state import Split
from eca.core.text import head_and_tail, one_line
from eca.nodes.children.items import checked_items
from eca.nodes.children.reviews import reviewable_diff, uncommitted_changes
from eca.nodes.children.waiting import child_id
from eca.workflows.nodes.workflow_run import WorkflowRun

_MAX_FEEDBACK_CHARS = 20_000


def items_for(flow: WorkflowRun) -> list[str] | None:
    """The items of a stage with `each`. After it failed or was cut short, only those that did not succeed are run."""
    stage, journal, last = flow.stage, flow.run.journal, flow.last_visit
    if not stage.each:
        return None
    items = checked_items(flow.output_of(flow.latest_visit(stage.each)).splitlines(), f"the output of `{stage.each}`")
    works = journal.latest(StageWork, last.id if last else flow.state.task.request)
    is_repeat = any(work.stage == stage.id for work in works) or (last and last.stage == stage.id)
    reports = next(journal.latest(ChildReports, flow.state.task.request), None) if is_repeat else None
    left = reports.children[0].failed_items if reports else []
    return left if left and set(left) <= set(items) else items


def assignment_for(flow: WorkflowRun, variables: dict[str, str], items: list[str] | None) -> Assignment:
    stage, run = flow.stage, flow.run
    feedback = "" if stage.review else _feedback(flow)
    parts = [_review_request(flow)] if stage.review else flow.values().fill_around_item(stage.text)
    if feedback:
        parts[-1] += f"\n\n{feedback}"
    rules = StageRules(
        id=stage.id,
        verify=stage.verify or "",
        expects_failure=bool(stage.expect),
        writes=stage.writes,
        model=stage.model or "",
        mode=stage.mode,
        proof=stage.proof,
        variables=variables,
        around_item=parts if items else [],
    )
    wanted = Assignment(
        thread=child_id(0, run),
        position=0,
        task="{{item}}".join(parts),
        agent=stage.agent or "",
        may_write=not stage.review,
        stage=rules,
    )
    if items:
        wanted.split = Split(relation="item", items=run.store.blobs.put(json.dumps(items).encode()))
    elif stage.attempts and stage.attempts > 1:
        wanted.split = Split(relation="attempt", attempts=stage.attempts)
    assignment = (_in_earlier_thread(wanted, flow) or wanted).model_copy(deep=True)
    assert assignment.stage
    assignment.stage.spent_before = run.journal.usage(flow.state.task.request, without={assignment.thread})
    return assignment


def _in_earlier_thread(wanted: Assignment, flow: WorkflowRun) -> Assignment | None:
    """The assignment for the stage's earlier thread, unless that has since gone on in another fork or branch."""
    journal, store, request = flow.run.journal, flow.run.store, flow.state.task.request
    work = next((each for each in journal.latest(StageWork, request) if each.stage == flow.stage.id), None)
    thread = store.threads.find(work.thread) if work else None
    assigned = (each.children[0] for each in journal.latest(Spawn, request))
    earlier = next((each for each in assigned if thread and each.thread == thread.id), None)
    if not (work and thread and earlier and thread.parent == flow.run.thread.id):
        return None
    if work.id > flow.position.latest.get(flow.stage.id, 0):  # a budget cut the thread short
        is_same = _what_is_asked(earlier) == _what_is_asked(wanted)
        return earlier if is_same and not any(journal.latest(Jump, work.id)) else None
    # A reviewer, attempts and items begin with a fresh context each time.
    is_one_conversation = all(each.may_write and not each.split for each in (earlier, wanted))
    if is_one_conversation and earlier.agent == wanted.agent and store.steps.head(thread.id).state.head == work.through:
        return wanted.model_copy(update={"thread": thread.id, "after": work.through})
    return None


def _what_is_asked(assignment: Assignment) -> dict[str, object]:
    return assignment.model_dump(
        exclude={"thread": True, "after": True, "split": {"items"}, "stage": {"variables", "spent_before"}}
    )


def _feedback(flow: WorkflowRun) -> str:
    """What failed since the stage was last visited or, on its first visit, just before it."""
    own, last = flow.latest_visit(flow.stage.id), flow.last_visit
    since = own or last
    visits = flow.run.journal.latest(Visit, since.id) if since else ()
    if not (failed := next((each for each in visits if not each.passed), None)):
        return flow.run.harness.note("stage_again") if own else ""
    output = "" if failed is own else head_and_tail(flow.output_of(failed), _MAX_FEEDBACK_CHARS)
    source, note = flow.workflow.by_id.get(failed.stage), flow.run.harness.note
    if source and source.approve:
        question = one_line(source.approve.partition("\n")[0])
        return note("stage_rejected", question=question, reason=output or "none given")
    if source and source.review and output:
        return note("stage_refused", findings=output)
    return note("stage_failed", stage=failed.stage, reason=failed.reason, output=output).strip()


def _review_request(flow: WorkflowRun) -> str:
    """The reviewer's task. If the workflow has changed nothing, the diff is that of the user's uncommitted work."""
    run, values = flow.run, flow.values()
    changes = flow.changes() or uncommitted_changes(run)
    nothing = (
        "No file has changed." if repository_root(run.workspace) else "There is none, as this is no git repository."
    )
    diff = reviewable_diff(changes, run) or f"({nothing})"
    return run.harness.note("stage_review", question=values.fill(flow.stage.text), task=values.task, diff=diff)
