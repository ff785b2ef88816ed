"""Creating a folder from a snapshot."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from eca.checkpoints.store import Store
from eca.core.faults import fault_point
from eca.core.files import FOLDER, is_behind_link, temp_path_for
from eca.workspace.copies.files import CannotCopy, copy_into, remove_tree, require_room, sizes_in
from eca.workspace.copies.paths import repoint
from eca.workspace.copies.repository import clone
from eca.workspace.snapshots import Snapshots


@dataclass
class LeftOut:
    """The paths of a snapshot that a checkout could not create."""

    ignored: list[str] = field(default_factory=list)
    why_ignored_are_missing: str = ""
    skipped: dict[str, str] = field(default_factory=dict)  # with the reason for each


@contextmanager
def checking_out(store: Store, snapshot: str, folder: Path, original: Path, commit: str | None) -> Iterator[LeftOut]:
    """Fill a folder from a snapshot, and with the original's ignored files. `can_check_out` must be true of the folder.

    Until the block ends, a marker file next to the folder shows that the checkout is unfinished.
    """
    temp, marker = temp_path_for(folder), _marker_path(folder)
    remove_tree(temp)
    temp.mkdir(parents=True)
    try:
        left_out = _fill(store, snapshot, temp, original, commit)
        _copy_ignored(left_out, original, temp, folder, store.home.path)
        marker.write_text(snapshot)
        folder.mkdir(exist_ok=True)
        for entry in list(temp.iterdir()):
            if not os.path.lexists(folder / entry.name):
                shutil.move(entry, folder)
                fault_point("fork.moved")
    finally:
        remove_tree(temp)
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


def _copy_ignored(left_out: LeftOut, original: Path, temp: Path, folder: Path, home: Path) -> None:
    """Snapshots hold no ignored files, so these are copied as they are now. With them, commands can run at once."""
    paths = [original / name for name in left_out.ignored]
    present = [
        path for path in paths if os.path.lexists(path) and not home.is_relative_to(path) and not is_behind_link(path)
    ]
    try:
        require_room(sizes_in(present), temp)
        for parent, inside in groupby(sorted(present, key=attrgetter("parent")), attrgetter("parent")):
            copy_into(inside, temp / parent.relative_to(original))
    except CannotCopy as error:
        left_out.why_ignored_are_missing = str(error)
        return
    repoint(temp, original, folder, (path.relative_to(original) for path in present))
    left_out.ignored = [str(path.relative_to(original)) for path in paths if not os.path.lexists(path)]
    left_out.why_ignored_are_missing = "they are gone"


def _fill(store: Store, snapshot: str, folder: Path, original: Path, commit: str | None) -> LeftOut:
    left_out, entries = LeftOut(), list(store.trees.walk(snapshot))
    repositories = sorted(Path(name).parent for name, _ in entries if Path(name).name == ".git")
    for inner in repositories:  # outermost first: git clones only into an empty folder
        if not clone(original / inner, folder / inner, commit if inner == Path() else None):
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
