"""Taking a child's work: merge it with the present files, check the result in a copy, and then write it."""

from collections.abc import Sequence
from contextlib import closing

from eca.core.children import SUCCEEDED, ChildReport, Merge, MergePlan
from eca.core.files import Change
from eca.core.records import Intent, Request
from eca.core.state import State
from eca.core.text import join_names, one_line
from eca.memory.facts import share_facts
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
    blank, journal = Merge(thread=child.thread, text=""), run.journal
    if child.status not in SUCCEEDED:
        kept = f" Its changes were not applied. `eca apply {child.thread}` takes them." if child.changes else ""
        return journal.write(blank.model_copy(update={"ok": False, "text": kept.strip()}))

    intent = None
    if child.changes:
        record_background_changes(state, run)
        plan = journal.once(MergePlan, lambda: plan_merge(child, run))
        needs_check = is_checked and plan.changes and not plan.is_on_same_base
        problem = plan.problem or (_check(child, plan.changes, state, run) if needs_check else "")
        if problem:
            text = f"{problem} `eca apply {child.thread}` can still take its work."
            return journal.write(blank.model_copy(update={"ok": False, "text": text}))
        intent = journal.write(Intent(changes=plan.changes)) if plan.changes else None

    def take() -> Merge:
        merge = apply_edit(intent, blank, run) if intent else blank
        if merge.ok:
            share_facts(run.store.database, child.thread)
            merge.warnings = (
                _commit(child, merge.changes, state, run) if state.task.split and state.task.split.commit else []
            )
        return merge

    merge = journal.once(Merge, take)
    apply_to_state(merge, state, run)
    return merge


def plan_merge(child: ChildReport, run: RunContext) -> MergePlan:
    changes, conflicts = merge_changes(child.changes, run.snapshots.keep, run.store.blobs)
    if blocking := conflicts + restore.obstacles(changes, run.workspace):
        return MergePlan(problem=f"Its changes conflict in {join_names(blocking)}, and were not applied.")
    now = run.snapshots.take()
    is_on_same_base = bool(now and child.base) and not any(run.store.trees.diff(child.base, now))
    return MergePlan(changes=changes, is_on_same_base=is_on_same_base)


def copy_for(changes: ChangeSet, state: State, run: RunContext) -> Baseline:
    return Baseline(run.store.home, run.workspace, run.thread.id, str(state.head), changes)


def _check(child: ChildReport, changes: Sequence[Change], state: State, run: RunContext) -> str:
    """Run the child's checks again on the merged files. Returns what is wrong, if anything."""
    rules, proof, options = run.harness.verification, child.proof, run.options
    # Wider tests that did not all pass for the child cannot be judged by their exit code.
    wider = proof.tests if proof and not (proof.already_failing or proof.unknown) else None
    merged = ChangeSet(edits_of(changes, run.store.blobs), rules)
    side = Side(f"with the changes of {child.thread}", merged.with_change.files)
    variables = {} if child.item is None else {"ECA_ITEM": child.item}
    with closing(copy_for(merged, state, run)) as copy:
        for script in dict.fromkeys(filter(None, (options.verify or child.check, wider))):
            command = Command.for_check(
                script, rules.check_seconds, is_pinned=script in (options.verify, options.tests)
            )
            ran = run_in_copy(command, side, copy, run, variables)
            if not ran.ok:
                why = f"could not be run: {ran.problem}" if ran.problem else "fails"
                return f"With its changes merged into the present files, `{one_line(script)}` {why}."
    return ""


def _commit(child: ChildReport, changes: Sequence[Change], state: State, run: RunContext) -> list[str]:
    task = run.journal.get(state.task.request, Request).text
    subject = one_line(with_item(task, child.item), 72)
    try:
        commit_alone(changes, subject, child.thread, run.workspace, run.store.blobs)
    except CannotCommit as error:
        return [f"The changes of {child.thread} were applied, but committing them failed: {error}"]
    return []


def with_item(task: str, item: str | None) -> str:
    if item is None:
        return task
    return task.replace("{{item}}", item) if "{{item}}" in task else f"{task}\n\nItem: {item}"
