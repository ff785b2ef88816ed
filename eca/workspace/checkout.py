"""Creating a folder from a snapshot."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from eca.checkpoints.store import Store
from eca.core.faults import fault_point
from eca.core.files import FOLDER, temp_path_for
from eca.core.git import git
from eca.workspace.snapshots import Snapshots


@dataclass
class LeftOut:
    """The paths of a snapshot that a checkout could not create."""

    ignored: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # with the reason for each


@contextmanager
def checking_out(store: Store, snapshot: str, folder: Path, original: Path, commit: str | None) -> Iterator[LeftOut]:
    """Fill a folder from a snapshot. `is_free` must be true of the folder.

    Until the block ends, a marker file next to the folder shows that the checkout is unfinished.
    """
    temp, marker = temp_path_for(folder), _marker_path(folder)
    shutil.rmtree(temp, ignore_errors=True)
    temp.mkdir(parents=True)
    try:
        left_out = _fill(store, snapshot, temp, original, commit)
        marker.write_text(snapshot)
        folder.mkdir(exist_ok=True)
        for entry in list(temp.iterdir()):
            if not os.path.lexists(folder / entry.name):
                shutil.move(entry, folder)
                fault_point("fork.moved")
    finally:
        shutil.rmtree(temp, ignore_errors=True)
    yield left_out
    marker.unlink()


def can_check_out(store: Store, snapshot: str, folder: Path) -> bool:
    """Whether a folder is missing, is empty, or contains only what a killed checkout of this snapshot put there."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return True
    marker = _marker_path(folder)
    if not (marker.is_file() and marker.read_text() == snapshot and (present := Snapshots(store, folder).take())):
        return False
    return not any(change.after for change in store.trees.diff(snapshot, present))


def _marker_path(folder: Path) -> Path:
    return temp_path_for(folder).with_suffix(".unfinished")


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
    """Clone `source` into `folder` at `commit`, and return whether that worked.

    A worktree is not used, because it would have to be registered in the user's repository.
    """
    if git(source, "clone", "--quiet", "--no-checkout", "--origin=origin", "--", ".", str(folder)) is None:
        return False
    if commit:
        git(folder, "update-ref", "HEAD", commit)
    git(folder, "read-tree", "HEAD")
    # A push from the fork must go to the original's remote, and never into the original itself.
    if git(source, "remote", "get-url", "origin") is None:
        git(folder, "remote", "remove", "origin")
    for key in ("remote.origin.url", "user.name", "user.email"):
        if value := git(source, "config", "--local", "--get", key):
            git(folder, "config", "--", key, value.removesuffix("\n"))
    return True
