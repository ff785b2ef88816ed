"""Taking a child's work: merge it with the present files, check the result in a copy, and then write it."""

from collections.abc import Sequence
from contextlib import closing

from eca.core.children import SUCCEEDED, ChildReport, Merge, MergePlan
from eca.core.files import Change
from eca.core.records import Intent, Request, is_failure
from eca.core.state import State, Status
from eca.core.text import join_names, one_line
from eca.memory.facts import share_facts
from eca.nodes.children.items import with_item
from eca.nodes.context import RunContext
from eca.nodes.effects.background import record_background_changes
from eca.nodes.effects.copy_runs import run_in_copy
from eca.nodes.effects.file_edits import apply_edit
from eca.nodes.effects.outputs import apply_to_state
from eca.nodes.screening.task_changes import edits_of
from eca.proof.baseline import Baseline
from eca.proof.changes import ChangeSet, Side
from eca.tools.proposals import Command
from eca.workspace import restore
from eca.workspace.commits import CannotCommit, commit_alone
from eca.workspace.merge import merge_changes


def merge_child(child: ChildReport, state: State, run: RunContext, *, is_checked: bool) -> Merge:
    """If this fails, the workspace stays as it was, and `eca apply` can still take the child's work."""
    blank, journal = Merge(thread=child.thread, through=child.through, text=""), run.journal

    def refused(problem: str) -> Merge:
        kept = f"Its changes were not applied. `eca apply {child.thread}` takes them." if child.changes else ""
        return blank.model_copy(
            update={"ok": False, "text": " ".join(filter(None, [problem, kept, child.left_behind]))}
        )

    if child.status not in SUCCEEDED or (child.left_behind and not child.changes):
        return journal.write(refused(""))
    intent = None
    if child.status is not Status.ANSWERED:
        record_background_changes(state, run)
        plan = journal.once(MergePlan, lambda: _plan(child, run))
        if problem := plan.problem or (_check_merged(child, plan.changes, state, run) if is_checked else ""):
            return journal.write(refused(problem))
        intent = journal.write(Intent(changes=plan.changes)) if plan.changes else None

    def take() -> Merge:
        merge, split = apply_edit(intent, blank, run) if intent else blank, state.task.split
        if not merge.ok:
            return refused("Its files could not be written, or someone changed them just then.")
        share_facts(run.store.database, child.thread)
        merge.warnings = [child.left_behind] if child.left_behind else []
        if split and split.commit_on is not None:
            merge.warnings += _commit(child, merge.changes, split.commit_on, state, run)
        return merge

    merge = journal.once(Merge, take)
    apply_to_state(merge, state, run)
    return merge


def copy_for(changes: ChangeSet, purpose: str, state: State, run: RunContext) -> Baseline:
    """A copy in which commands can write where the child's could, so that a check that passed there can pass here."""
    return Baseline(
        run.store.home, run.workspace, run.thread.id, f"{state.head} {purpose}", changes, is_contained=False
    )


def failure_of(script: str, child: ChildReport, side: Side, copy: Baseline, run: RunContext) -> str:
    """Run a child's check in a copy. Returns a phrase that says how it failed, if it did."""
    is_pinned = script in (run.options.verify, run.options.tests)
    command = Command.for_check(script, run.harness.verification.check_seconds, is_pinned=is_pinned)
    ran = run_in_copy(command, side, copy, run, {} if child.item is None else {"ECA_ITEM": child.item})
    expects_failure = run.options.expects_failure
    why = f"could not be run: {ran.problem}" if ran.problem else "does not fail" if expects_failure else "fails"
    return "" if (is_failure(ran.exit_code) if expects_failure else ran.ok) else f"`{one_line(script)}` {why}"


def _plan(child: ChildReport, run: RunContext) -> MergePlan:
    changes, conflicts = merge_changes(child.changes, run.snapshots.keep, run.store.blobs)
    if blocking := conflicts + restore.obstacles(changes, run.workspace):
        return MergePlan(problem=f"Its changes conflict in {join_names(blocking)}.")
    return MergePlan(changes=changes)


def _check_merged(child: ChildReport, changes: Sequence[Change], state: State, run: RunContext) -> str:
    """Run the checks again on the merged files, which lack whatever the child installed or built in its own copy."""
    proof, options = child.proof, run.options
    wider = options.tests or (proof.tests if proof else None)
    if proof and proof.tests == wider and (proof.already_failing or proof.unknown):
        wider = None  # they did not all pass for the child, so their exit code shows nothing
    merged = ChangeSet(edits_of(changes, run.store.blobs), run.harness.verification)
    side = Side(f"with the changes of {child.thread}", merged.with_change.files)
    with closing(copy_for(merged, "merge", state, run)) as copy:
        for script in dict.fromkeys(filter(None, (options.verify or child.check, wider))):
            if failure := failure_of(script, child, side, copy, run):
                return f"With its changes merged into the present files, {failure}."
    return ""


def _commit(child: ChildReport, changes: Sequence[Change], branch: str, state: State, run: RunContext) -> list[str]:
    task = run.journal.get(state.task.request, Request).text
    subject = one_line(with_item(task.split("{{item}}"), child.item), 72)
    try:
        commit_alone(changes, subject, child.thread, branch, run.workspace, run.store.blobs)
    except CannotCommit as error:
        return [f"The changes of {child.thread} were applied, but committing them failed: {error}"]
    return []
