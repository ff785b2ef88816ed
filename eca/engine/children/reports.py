"""What a parent learns from a child."""

from collections.abc import Iterator

from eca.checkpoints.store import Store
from eca.core.branch import Branch
from eca.core.children import SUCCEEDED, ChildReport
from eca.core.records import Check, Result
from eca.core.state import Relation, Status
from eca.core.text import head_and_tail, join_names, one_line
from eca.engine.children.family import Child
from eca.engine.children.folders import mergeable_changes, unmergeable_work
from eca.engine.status import branch_so_far, result_of

_MAX_ITEM_ANSWER_CHARS = 400
_MAX_FAILURE_CHARS = 2000
_MAX_COMMANDS = 8


def report_of(child: Child, relation: Relation, store: Store) -> ChildReport:
    assignment, thread, head = child.assignment, child.thread, child.head
    report = ChildReport(
        thread=assignment.thread, position=assignment.position, item=assignment.item, status=child.status
    )
    if not (thread and head):
        return report.model_copy(update={"warnings": ["It was not started."]})
    result, branch, task = result_of(thread, head, store), branch_so_far(head, store), head.state.task
    answer = result.answer or ""
    report.answer = head_and_tail(answer, _MAX_ITEM_ANSWER_CHARS) if relation == "item" else answer
    report.warnings, report.proof, report.usage = result.warnings, result.proof, result.usage
    if relation == "stage" and result.items:
        report.answer = "\n".join([answer, *(f"- {each.item}: {each.reason or each.status}" for each in result.items)])
    report.evidence = list(_evidence(branch)) if relation == "delegate" else []
    report.ending_reason = task.ending.reason if task.ending else ""
    report.blocked_reason = task.claim.blocked_reason if task.claim else ""
    report.failed_items = [each.item for each in result.items if not each.passed]
    if assignment.may_write and relation != "stage":
        report.changes, report.through = mergeable_changes(thread, branch.changes(), store), branch.head
        if left := unmergeable_work(thread, store):
            role = store.options(head.state).role
            folder = role.copy_folder if role and role.copy_folder else thread.workspace
            report.left_behind = f"No merge can take {join_names(left)}. That work of {thread.id} is kept in {folder}."
    check = branch.get(task.checked, Check) if task.checked else None
    if check and check.ok and not check.void and result.status in (Status.VERIFIED, Status.ANSWERED):
        report.check, report.check_results = check.command, check.tests
    elif check and check.has_failed and result.status in SUCCEEDED and store.options(head.state).expects_failure:
        output = head_and_tail(check.text, _MAX_FAILURE_CHARS)
        report.answer = f"{answer}\n\nThe check `{check.command}` printed:\n{output}"
    return report


def _evidence(branch: Branch) -> Iterator[str]:
    """What eca saw the child do, whatever its answer says."""
    if read := sorted({name for each in branch.latest(Result) for name in each.seen}):
        yield f"It read or wrote: {join_names(read, 30)}"
    ran = [each for each in branch.records if isinstance(each, Result | Check) and each.command]
    for each in ran[-_MAX_COMMANDS:]:
        last_line = one_line(each.text.rpartition("\n")[0].strip().rpartition("\n")[2])
        yield f"It ran `{one_line(each.command)}`: {each.outcome}" + (f", ending in: {last_line}" if last_line else "")
