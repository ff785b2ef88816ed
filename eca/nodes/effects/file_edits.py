"""Changes files exactly once. The intent holds each file's digest before and after, so a resume can finish the edit."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from eca.checkpoints.trees import IGNORED
from eca.core.files import FOLDER, Change, Version, digest, net_changes
from eca.core.records import Briefing, Evidence, Intent, Owner, Result
from eca.core.text import join_names, valid_unicode
from eca.nodes.context import RunContext
from eca.tools.context import ToolError
from eca.tools.proposals import Rewrite, Rewrites
from eca.workspace import restore
from eca.workspace.ignored import is_named

E = TypeVar("E", bound=Evidence)
# The only way to read the umask is to set it, which is safe only before child threads run.
os.umask(_UMASK := os.umask(0o077))


def edit_intent(rewrites: Rewrites, run: RunContext) -> Intent:
    """Store the files' old and new contents, and return the intent to make those changes. No file is written yet."""
    changes = net_changes(change for rewrite in rewrites.files for change in _changes(rewrite, run))
    if not changes:
        raise ToolError("Nothing was changed: the content is already as you gave it.")
    return Intent(changes=changes, text=valid_unicode(rewrites.text))


def refuse_unseen_edit(rewrite: Rewrite, run: RunContext) -> None:
    """Refuse to replace a whole file that someone else has changed since the thread began.

    The file tools make their own check for a file that the model has `read`. This check covers the other files, which
    the model may know from a command or a search.
    """
    if rewrite.before is None or run.seen_digest(rewrite.name):
        return
    briefing = next(each for each in run.journal.records if isinstance(each, Briefing))
    expected = run.store.trees.find(briefing.snapshot, rewrite.name) if briefing.snapshot else IGNORED
    is_in_snapshots = not rewrite.name.startswith("/") and (expected is None or expected.has_content)
    for record in run.journal.records:
        for change, owner, *_ in (each for each in record.owned_changes() if each.change.path == rewrite.name):
            # What changed during a command that does not name the file may have been the user's edit.
            is_intended = isinstance(record, Evidence) and (not record.command or is_named(change.path, record.command))
            expected = change.after if is_intended and owner is Owner.THREAD and change.before == expected else expected
    if is_in_snapshots:
        is_unchanged = expected is not None and expected.content == digest(rewrite.before)
    else:
        is_unchanged = (run.workspace / rewrite.name).stat().st_ctime < briefing.at
    if not is_unchanged:
        raise ToolError(f"{rewrite.name} may have changed since you saw it. Call `read` on it, then redo the change.")


def apply_edit(intent: Intent, blank: E, run: RunContext) -> E:
    """Make all of an intent's changes or none of them, and return a copy of `blank` with the result."""

    def failed(text: str) -> E:
        return blank.model_copy(update={"text": text, "ok": False})

    changes, blobs = intent.changes, run.store.blobs
    if not changes:
        return failed(intent.text)
    undo = [change.reversed() for change in changes]
    try:
        if conflicts := restore.conflicts(changes, run.workspace, blobs):
            restore.apply(undo, run.workspace, blobs, skip=conflicts)
            return failed(
                f"Nothing was changed: someone else changed {join_names(conflicts)} meanwhile. `read` it again."
            )
        restore.apply(changes, run.workspace, blobs)
    except OSError as error:
        restore.apply(undo, run.workspace, blobs)
        return failed(f"Nothing was changed: {error.strerror}. Choose another path, or tell the user.")
    run.snapshots.cover(change.path for change in changes)
    seen = {path: after.content for path, _, after in changes if after and after.kind == "file"}
    filled = {"text": intent.text, "changes": changes, "snapshot": run.snapshots.take()}
    return blank.model_copy(update=filled | ({"seen": seen} if isinstance(blank, Result) else {}))


def _changes(rewrite: Rewrite, run: RunContext) -> Iterator[Change]:
    secret = run.settings.secret.encode()
    if secret and secret in (rewrite.before or b"") + rewrite.after:
        raise ToolError(f"{rewrite.name} holds the model's key, which is never stored. Ask the user to change it.")
    blobs, path = run.store.blobs, run.workspace / rewrite.name
    for folder in Path(rewrite.name).parents:
        if not (run.workspace / folder).exists():
            yield Change(str(folder), None, FOLDER)
    if rewrite.before is None:
        yield Change(rewrite.name, None, Version("file", blobs.put(rewrite.after), 0o666 & ~_UMASK))
    else:
        mode = stat.S_IMODE(path.stat().st_mode)
        before, after = (Version("file", blobs.put(data), mode) for data in (rewrite.before, rewrite.after))
        yield Change(rewrite.name, before, after)
