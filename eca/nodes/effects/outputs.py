"""Fitting output into the log and the state."""

from eca.core.files import file_names
from eca.core.records import Evidence, FileChanges
from eca.core.state import State
from eca.core.text import head_and_tail, valid_unicode
from eca.nodes.context import RunContext
from eca.workspace.snapshots import TOO_LARGE


def keep(output: str, limit: int, run: RunContext) -> tuple[str, str | None]:
    """The text for the model, and the digest of the whole if that is only its head and tail."""
    output = run.settings.redact(valid_unicode(output))
    if len(output) <= limit:
        return output, None
    return head_and_tail(output, limit), run.store.blobs.put(output.encode())


def absorb(record: FileChanges, state: State, run: RunContext) -> None:
    """Take a record's snapshot and changes into the state."""
    is_too_large = isinstance(record, Evidence) and TOO_LARGE in record.warnings
    if record.snapshot or record.changes or is_too_large:
        state.snapshot = record.snapshot
        state.task.unwatched |= is_too_large
    if record.changes:
        state.task.changed = len(file_names(run.journal.changes(state.task.request)))
