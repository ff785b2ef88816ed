"""Continuing a thread in another folder, which must hold the thread's changes."""

from pathlib import Path

from eca.checkpoints import restore
from eca.checkpoints.merge import merge
from eca.checkpoints.snapshots import Snapshots
from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.core.errors import UsageError
from eca.core.files import FOLDER, Change, Version, file_names
from eca.core.text import some
from eca.engine.status import branch_so_far


class _Conflict(Exception):
    pass


def relocate(store: Store, head: Step, folder: Path, secret: str, *, may_restore: bool) -> None:
    """Refuse a folder that lacks the thread's changes or, with `may_restore`, lay them over it."""
    state, snapshots = head.state, Snapshots(store, folder, secret)
    branch, missing, conflicts = branch_so_far(head, store), [], []
    under_way = file_names(branch.changes(state.task.request)) if head.next else []
    for change in branch.changes():
        if change.why_not_covered or change.is_folder:
            continue
        present = snapshots.keep(change.path)
        if state.snapshot and change.path not in under_way and store.trees.find(state.snapshot, change.path) == present:
            continue  # the user has changed it since, and it has moved with their change
        try:
            if (wanted := _with_change(present, change, store)) != present:
                missing.append(Change(change.path, present, wanted))
        except _Conflict:  # the user may well have rewritten what an earlier task wrote
            conflicts += [change.path] * (change.path in under_way)

    if conflicts := conflicts + restore.obstacles(missing, folder):
        raise UsageError(
            f"{folder} lacks the thread's changes, and its own version of {some(conflicts)} conflicts with them. "
            f"Check out the commit at which the thread began, or use `eca fork {head.thread} --at {head.number}`."
        )
    if missing and not may_restore:
        raise UsageError(
            f"{folder} lacks the thread's changes to {some(file_names(missing))}. Add --restore to apply them there."
        )
    restore.apply(missing, folder, store.blobs)


def _with_change(present: Version | None, change: Change, store: Store) -> Version | None:
    """What a path holds once the change is applied to it."""
    _, before, after = change
    if present and before and after and present.kind == before.kind == after.kind == "file":
        if (merged := merge(*(store.blobs.get(each.content) for each in (present, before, after)))) is None:
            raise _Conflict
        return Version("file", store.blobs.put(merged), present.mode if before.mode == after.mode else after.mode)
    if _content(present) == _content(after):
        return present
    if _content(present) != _content(before):
        raise _Conflict
    return after


def _content(version: Version | None) -> Version | None:
    """A version less its mode, which differs between clones."""
    return None if version in (None, FOLDER) else version and version._replace(mode=0)
