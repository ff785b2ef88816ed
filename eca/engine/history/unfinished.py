"""Records what a node that was stopped halfway did to the files, so that a rewind can take it into account."""

from contextlib import closing
from dataclasses import replace
from itertools import takewhile

from eca.checkpoints.in_flight import InFlight
from eca.checkpoints.steps import Step
from eca.config.settings import Settings
from eca.core.branch import Branch
from eca.core.children import Assignment
from eca.core.files import file_names
from eca.core.hooks import HookRun
from eca.core.records import Check, Evidence, FileChanges, Intent, Result, Unwatched
from eca.core.stages import StageCommand, StageWork, Visit
from eca.core.text import head_and_tail, valid_unicode
from eca.engine.children.stages import open_stage, unrecorded_work
from eca.engine.status import branch_so_far
from eca.engine.steps import add_step
from eca.nodes.effects.outputs import store_stage_output
from eca.nodes.effects.ownership import Ownership
from eca.processes.jobs import Jobs


def close_unfinished(head: Step, ownership: Ownership, settings: Settings) -> Step:
    """Add a step for what happened after `head`, if a call had begun or files changed. Returns the latest step.

    The thread's jobs must already be stopped. A call that had begun gets its result in the new step, so that it is not
    run again if the rewind is undone.
    """
    store, state = ownership.store, head.state
    branch, in_flight = store.branch(state), InFlight.after(state.head, store.log)
    new: list[FileChanges] = []
    if in_flight.has(Intent):
        branch.records += takewhile(lambda each: not isinstance(each, Visit), in_flight.records)
    else:  # drop the node's other records, such as a reply, because the state does not reflect them
        new += (each.model_copy() for each in in_flight.records if isinstance(each, Unwatched))
    intent = in_flight.open_intent
    if intent and not (intent.in_copy or intent.process) and (not intent.job or ownership.jobs.has_started(intent.job)):
        new.append(
            Unwatched(**dict(_applied_changes(intent, ownership)))
            if head.agent_next == "merge"
            else _result_of(intent, head, ownership, settings)
        )
    elif stage := open_stage(head, store):
        new.append(_close_stage(stage, branch, ownership, settings))
    elif not new and (unwatched := ownership.background_changes(branch)):
        new.append(unwatched)

    found = [each for each in (*branch.since(state.head + 1), *new) if isinstance(each, FileChanges)]
    is_answered = any(isinstance(each, Result) for each in found)
    if not any(isinstance(each, Result | StageCommand) or each.changes for each in found):
        return head
    with store.database.transaction(sync=True):
        for record in new:
            store.log.append(branch.head, record)
            branch.records.append(record)
        if is_answered:
            state.after, state.task.acting, state.task.hook = "run_tool", True, None
        state.head, state.snapshot = branch.head, found[-1].snapshot or state.snapshot
        state.task.changed = len(file_names(branch.changes(state.task.request)))
        summary = "Recorded what was under way when the thread stopped"
        return add_step(store, head.thread, head, state, summary, [each.ref for each in found])


def _close_stage(stage: Assignment, branch: Branch, ownership: Ownership, settings: Settings) -> StageWork:
    """Record what the stage's thread had under way, and return all that it did."""
    store = ownership.store
    with store.writing(stage.thread), closing(Jobs(store.home.jobs(stage.thread), {})) as jobs:
        jobs.stop_all()
        its_own = replace(ownership, thread=store.threads.get(stage.thread), jobs=jobs)
        head = store.steps.head(stage.thread)
        ownership.snapshots.cover_edits(branch_so_far(head, store))
        close_unfinished(head, its_own, settings)
        jobs.clear()
    return unrecorded_work(stage, branch, store).model_copy(update={"at": 0})


def _result_of(intent: Intent, head: Step, ownership: Ownership, settings: Settings) -> Evidence:
    harness, call = ownership.store.harness(head.state), head.state.task.call
    result: Evidence = Check(text="", ok=False)
    if head.is_workflow and head.next == head.state.workflow.stage:
        result = StageCommand(text="", ok=False)
    elif head.next == "run_hooks":
        result = HookRun(text="", ok=False, event=head.state.task.hook or "")
    elif call and head.next == "run_tool":
        result = Result(text="", ok=False, call=call.index)
    if intent.job:
        exit = ownership.jobs.wait(intent.job, show=lambda text: None)
        changed = ownership.changes_during_call(intent, exit.watched_until)
        result.command, result.ending = intent.command, "stopped" if exit.ending == "timeout" else exit.ending
        result.exit_code = exit.code if exit.ending == "exited" else None
        output = head_and_tail(settings.redact(valid_unicode(exit.output)), harness.tools.output_chars).rstrip("\n")
        result.text = f"{output}\n[{harness.note(f'command_{result.ending}', code=exit.code)}]".lstrip()
        result.ok = result.exit_code == 0
        if isinstance(result, StageCommand):
            result.output = store_stage_output(exit, settings, ownership.store.blobs)
    else:
        changed = (
            ownership.changes_during_call(intent, watched_until=0)
            if intent.snapshot
            else _applied_changes(intent, ownership)
        )
        result.text = harness.note("call_unknown", reason="eca was stopped while the call was under way.")
    return result.model_copy(update=dict(changed))


def _applied_changes(edit: Intent, ownership: Ownership) -> FileChanges:
    """The changes of a file edit that are on disk. A file that someone else has changed since is left out."""
    applied = [change for change in edit.changes if ownership.snapshots.keep(change.path) == change.after]
    return FileChanges(changes=applied, snapshot=ownership.snapshots.take())
