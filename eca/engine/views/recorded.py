"""A thread's log as events, for a front end that shows work which it did not run itself."""

from collections.abc import Iterator
from typing import NamedTuple

from eca.checkpoints.blobs import Blobs
from eca.checkpoints.in_flight import InFlight
from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.core import events
from eca.core.files import Version
from eca.core.records import (
    Evidence,
    FileChanges,
    Outcome,
    Record,
    Reply,
    Request,
    Result,
    TestEvidence,
    WiderTests,
    id_of,
)
from eca.core.stages import StageCommand, StageWork, Visit

_MAX_FILES = 20
_MAX_FILE_BYTES = 2**20


class FileTexts(NamedTuple):
    """A changed file's whole text. None means that the file does not exist."""

    path: str
    before: str | None
    after: str | None


def records_at(head: Step, store: Store) -> list[Record]:
    """The thread's records, with those that an unfinished node has written."""
    record = head.state.head
    return [*store.log.ancestors(record), *(InFlight.after(record, store.log).records if head.next else ())]


def recorded_events(thread: str, records: list[Record], after: int) -> Iterator[events.Event]:
    """Yield events for the records whose id is above `after`. Each message of the user is a `Steered` event."""
    reply: Reply | None = None
    for record in records:
        reply = record if isinstance(record, Reply) else reply
        if record.id <= after:
            continue
        match record:
            case Request():
                yield events.Steered(text=record.typed or record.text)
            case Reply(fault=None):
                if record.reasoning:
                    yield events.Delta(type="reasoning", text=record.reasoning)
                if record.text:
                    yield events.Delta(type="text", text=record.text)
            case Result() if reply:
                yield (call := _call_started(reply, record.call))
                yield _call_ended(call, record, record.source)
            case TestEvidence():
                wider = isinstance(record, WiderTests)
                yield events.CheckStarted(command=record.command, wider=wider)
                fields = record.model_dump(include={"command", "ok", "exit_code", "text"})
                yield events.CheckEnded(ref=record.ref, wider=wider, **fields)
            case StageCommand() | StageWork():
                subject = record.stage if isinstance(record, StageWork) else record.command
                yield (call := events.CallStarted(id=record.ref, tool="stage", subject=subject, arguments={}))
                yield _call_ended(call, record, "tool")
            case Visit():
                yield events.Notice(text=f"Stage {record.stage} {record.result.status}. {record.reason}".strip())
            case Outcome():
                yield events.Stopped(thread=thread, **record.model_dump())


def open_call(head: Step, store: Store) -> events.CallStarted | None:
    """The call that has been screened at this step, and whose result the thread has not recorded yet."""
    state = head.state
    reply = store.log.nearest(state.head, Reply) if head.next and state.task.call else None
    return _call_started(reply, state.task.call.index) if isinstance(reply, Reply) and state.task.call else None


def latest_results(head: Step, store: Store) -> Iterator[events.CallEnded]:
    """The results of the latest reply's calls. A run sends no event for a result that ends the task."""
    if isinstance(reply := store.log.nearest(head.state.head, Reply), Reply):
        for record in store.log.ancestors(head.state.head, after=reply.id):
            if isinstance(record, Result):
                yield _call_ended(_call_started(reply, record.call), record, record.source)


def changed_texts(ref: str, store: Store) -> list[FileTexts]:
    """The text files that a result changed. Binary files, large files and those in no snapshot are left out."""
    record, found = store.log.get(id_of(ref)), []
    for path, before, after in record.changes if isinstance(record, FileChanges) else ():
        try:
            old, new = _text(before, store.blobs), _text(after, store.blobs)
        except ValueError:
            continue
        if old != new:
            found.append(FileTexts(path, old, new))
        if len(found) == _MAX_FILES:
            break
    return found


def _text(version: Version | None, blobs: Blobs) -> str | None:
    if version is None:
        return None
    if version.kind != "file" or len(data := blobs.get(version.content)) > _MAX_FILE_BYTES or b"\0" in data:
        raise ValueError("it is not a small text file")
    return data.decode(errors="replace")


def _call_started(reply: Reply, index: int) -> events.CallStarted:
    call = reply.calls[index]
    return events.CallStarted(id=f"{reply.ref}.{index}", tool=call.name, subject=call.subject, arguments=call.values)


def _call_ended(call: events.CallStarted, result: Evidence, source: str) -> events.CallEnded:
    fields = result.model_dump(include={"ok", "text", "command"})
    return events.CallEnded(id=call.id, tool=call.tool, ref=result.ref, source=source, **fields)
