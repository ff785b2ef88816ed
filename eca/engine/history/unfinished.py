"""Closing a node that was stopped halfway, so that what it did to the files is on record before a rewind."""

from eca.checkpoints.in_flight import InFlight
from eca.checkpoints.steps import Step
from eca.config.settings import Settings
from eca.core.files import file_names
from eca.core.records import Check, Evidence, FileChanges, Intent, Result, Unwatched
from eca.core.text import head_and_tail, valid_unicode
from eca.engine.steps import add_step
from eca.nodes.effects.ownership import Ownership


def close_unfinished(head: Step, ownership: Ownership, settings: Settings) -> Step:
    """Add a step with what happened after `head`, if that matters. The thread's jobs must have been stopped.

    A call that had begun is answered in that step, so that it is not made again if the rewind is undone.
    """
    store, state = ownership.store, head.state
    branch, in_flight = store.branch(state), InFlight.after(state.head, store.log)
    new: list[FileChanges] = []
    if in_flight.has(Intent):
        branch.records += in_flight.records
    else:  # the node's other records, such as a reply, cannot join the branch without their effect on the state
        new += (each.model_copy() for each in in_flight.records if isinstance(each, Unwatched))
    if (intent := in_flight.open_intent) and (not intent.job or ownership.jobs.has_started(intent.job)):
        new.append(_result_of(intent, head, ownership, settings))
    elif not new and (unwatched := ownership.of_background(branch)):
        new.append(unwatched)

    found = [each for each in (*branch.since(state.head + 1), *new) if isinstance(each, FileChanges)]
    is_answered = any(isinstance(each, Result) for each in found)
    if not (is_answered or any(each.changes for each in found)):
        return head
    with store.database.transaction(sync=True):
        for record in new:
            store.log.append(branch.head, record)
            branch.records.append(record)
        if is_answered:
            state.after, state.task.acting = "run_tool", True
        state.head, state.snapshot = branch.head, found[-1].snapshot or state.snapshot
        state.task.changed = len(file_names(branch.changes(state.task.request)))
        summary = "Recorded what was under way when the thread stopped"
        return add_step(store, head.thread, head, state, summary, [each.ref for each in found])


def _result_of(intent: Intent, head: Step, ownership: Ownership, settings: Settings) -> Evidence:
    harness, call = ownership.store.harness(head.state), head.state.task.call
    result = (
        Result(text="", ok=False, call=call.index) if call and head.next == "run_tool" else Check(text="", ok=False)
    )
    if intent.job:
        exit = ownership.jobs.wait(intent.job, show=lambda text: None)
        changed = ownership.of_call(intent, exit.watched_until)
        result.command, result.ending = intent.command, "stopped" if exit.ending == "timeout" else exit.ending
        result.exit_code = exit.code if exit.ending == "exited" else None
        output = head_and_tail(settings.redact(valid_unicode(exit.output)), harness.tools.output_chars).rstrip("\n")
        result.text = f"{output}\n[{harness.note(f'command_{result.ending}', code=exit.code)}]".lstrip()
        result.ok = result.exit_code == 0
    else:
        changed = ownership.of_call(intent, watched_until=0) if intent.snapshot else _part_made(intent, ownership)
        result.text = harness.note("call_unknown", reason="eca was stopped while the call was under way.")
    return result.model_copy(update=dict(changed))


def _part_made(edit: Intent, ownership: Ownership) -> FileChanges:
    """The changes of a file tool that are in place. A file that someone else has changed since is theirs."""
    made = [change for change in edit.changes if ownership.snapshots.keep(change.path) == change.after]
    return FileChanges(changes=made, snapshot=ownership.snapshots.take())
