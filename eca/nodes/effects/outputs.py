"""Fits a call's output to a size limit, and applies its file changes to the state."""

from eca.checkpoints.blobs import Blobs
from eca.config.settings import Settings
from eca.core.files import file_names
from eca.core.records import Evidence, FileChanges
from eca.core.state import State
from eca.core.text import head_and_tail, uncoloured, valid_unicode
from eca.nodes.context import RunContext
from eca.processes.jobs import Exit
from eca.workspace.snapshots import TOO_LARGE


def fit_output(output: str, limit: int, run: RunContext) -> tuple[str, str | None]:
    """Redact the output, and cut it to its head and tail if it is over `limit` characters.

    Returns the text for the model and, if the text was cut, the digest under which the whole output is stored.
    """
    output = run.settings.redact(valid_unicode(output))
    if len(output) <= limit:
        return output, None
    return head_and_tail(output, limit), run.store.blobs.put(output.encode())


def apply_to_state(record: FileChanges, state: State, run: RunContext) -> None:
    """Update the state's snapshot, and its count of changed files, from a record."""
    is_too_large = isinstance(record, Evidence) and TOO_LARGE in record.warnings
    if record.snapshot or record.changes or is_too_large:
        state.snapshot = record.snapshot
        state.task.unwatched |= is_too_large
    if record.changes:
        state.task.changed = len(file_names(run.journal.changes(state.task.request)))


def store_stage_output(exit: Exit, settings: Settings, blobs: Blobs) -> str:
    """Store what later stages get from a command, and return its digest. As in `$(...)`, final newlines are dropped."""
    printed = exit.stdout if exit.stdout is not None and exit.code == 0 else exit.output
    return blobs.put(settings.redact(uncoloured(printed)).rstrip("\n").encode())
