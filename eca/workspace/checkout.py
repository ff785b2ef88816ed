"""Making a folder from a snapshot."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from eca.checkpoints.store import Store
from eca.core.faults import fault_point
from eca.core.files import FOLDER, draft_of
from eca.core.git import git
from eca.workspace.snapshots import Snapshots


@dataclass
class LeftOut:
    ignored: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # with the reason for each


@contextmanager
def checking_out(store: Store, snapshot: str, folder: Path, original: Path, commit: str | None) -> Iterator[LeftOut]:
    """Fill a folder for which `is_free` holds. Until the block ends, a mark beside it says that it is unfinished."""
    draft, mark = draft_of(folder), _mark_of(folder)
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        left_out = _fill(store, snapshot, draft, original, commit)
        mark.write_text(snapshot)
        folder.mkdir(exist_ok=True)
        for entry in list(draft.iterdir()):
            if not os.path.lexists(folder / entry.name):
                shutil.move(entry, folder)
                fault_point("fork.moved")
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    yield left_out
    mark.unlink()


def is_free(store: Store, snapshot: str, folder: Path) -> bool:
    """Whether a folder is absent, empty, or holds only what a killed check-out of this snapshot put there."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return True
    mark = _mark_of(folder)
    if not (mark.is_file() and mark.read_text() == snapshot and (present := Snapshots(store, folder).take())):
        return False
    return not any(change.after for change in store.trees.diff(snapshot, present))


def _mark_of(folder: Path) -> Path:
    return draft_of(folder).with_suffix(".unfinished")


def _fill(store: Store, snapshot: str, folder: Path, original: Path, commit: str | None) -> LeftOut:
    left_out, entries = LeftOut(), list(store.trees.walk(snapshot))
    repositories = sorted(Path(name).parent for name, _ in entries if Path(name).name == ".git")
    for inner in repositories:  # outermost first: git clones only into an empty folder
        if not _clone(original / inner, folder / inner, commit if inner == Path() else None):
            left_out.skipped[str(inner / ".git")] = "git could not clone it"
    for name, version in entries:
        path = folder / name
        if version == FOLDER:
            path.mkdir(exist_ok=True)
        elif version.kind == "file":
            path.write_bytes(store.blobs.get(version.content))
            path.chmod(version.mode)
        elif version.kind == "link":
            path.symlink_to(os.fsdecode(store.blobs.get(version.content)))
        elif version.kind == "skipped":
            left_out.skipped[name] = version.content
        elif path.name != ".git":
            left_out.ignored.append(name)
    return left_out


def _clone(source: Path, folder: Path, commit: str | None) -> bool:
    """A repository of its own at the commit of the time. A worktree would have to be registered in the user's."""
    if git(source, "clone", "--quiet", "--no-checkout", "--origin=origin", "--", ".", str(folder)) is None:
        return False
    if commit:
        git(folder, "update-ref", "HEAD", commit)
    git(folder, "read-tree", "HEAD")
    # A push from the fork must go where one from the original would, and never into the original.
    if git(source, "remote", "get-url", "origin") is None:
        git(folder, "remote", "remove", "origin")
    for key in ("remote.origin.url", "user.name", "user.email"):
        if value := git(source, "config", "--local", "--get", key):
            git(folder, "config", "--", key, value.removesuffix("\n"))
    return True
