"""The thread of the stage that a workflow is in. Its changes reach the workflow's log only when it ends."""

from eca.checkpoints.in_flight import InFlight
from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.core.branch import Branch
from eca.core.children import Assignment, Spawn
from eca.core.files import net_changes
from eca.core.records import Briefing, Evidence, FileChanges
from eca.core.stages import StageWork
from eca.workspace.snapshots import TOO_LARGE


def open_stage(head: Step, store: Store) -> Assignment | None:
    """The assignment of the stage that was started after this step, if its thread exists."""
    records = InFlight.after(head.state.head, store.log).records if head.next and head.is_workflow else []
    assignment = next((each.children[0] for each in records if isinstance(each, Spawn)), None)
    return assignment if assignment and store.threads.find(assignment.thread) else None


def stage_commit(head: Step, branch: Branch) -> str | None:
    """The commit to which an unfinished workflow has moved HEAD, if it has. Later stages may rely on it."""
    records = branch.since(head.state.task.request) if head.next and head.is_workflow else []
    commits = [each.commit for each in records if isinstance(each, Briefing | Evidence) and each.commit]
    return commits[-1] if commits and commits[-1] != commits[0] else None


def unrecorded_work(assignment: Assignment, parent: Branch, store: Store) -> StageWork:
    """What the stage's thread has done that its parent's branch does not hold yet."""
    assert assignment.stage
    since = next((each.through for each in parent.latest(StageWork) if each.thread == assignment.thread), 0)
    work = StageWork(text="", stage=assignment.stage.id, thread=assignment.thread, through=since)
    if not store.threads.find(assignment.thread):
        return work
    head = store.steps.head(assignment.thread).state.head
    new = Branch([*store.log.ancestors(head, after=since), *InFlight.after(head, store.log).records]).since(since + 1)
    if new:
        work.through, work.at, work.usage = new[-1].id, new[-1].at, Branch(new).usage()
    found = [each for each in new if isinstance(each, FileChanges)]
    evidence = [each for each in found if isinstance(each, Evidence)]
    work.parts = [_part(each) for each in found if each.changes]
    work.changes = net_changes(change for part in work.parts for change in part.changes)
    work.edited_files = sorted({path for each in evidence if not each.command for path, *_ in each.changes})
    work.new_products = [name for each in found for name in each.new_products]
    work.replaced_products = [name for each in found for name in each.replaced_products]
    work.snapshot = next((each.snapshot for each in reversed(found) if each.snapshot), None)
    work.commit = next((each.commit for each in reversed(evidence) if each.commit), None)
    work.has_own_commits = any(each.has_own_commits for each in evidence)
    work.warnings = [TOO_LARGE] if any(TOO_LARGE in each.warnings for each in evidence) else []
    return work


def _part(record: FileChanges) -> FileChanges:
    return FileChanges(
        changes=record.changes,
        uncertain=sorted(record.uncertain_paths),
        only_copies=record.only_copies,
        inputs=record.inputs,
    )
