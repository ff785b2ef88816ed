"""Putting stored versions of files in place. Doing it twice is the same as doing it once, wherever a kill falls."""

import errno
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from eca.checkpoints.blobs import Blobs
from eca.core.faults import fault_point
from eca.core.files import FOLDER, Change, Version, draft_of, is_behind_link, read_version, replace_file
from eca.core.ignore import walk


def conflicts(changes: Sequence[Change], root: Path, blobs: Blobs) -> list[str]:
    """The paths that hold neither their `before` nor their `after`: someone else has changed them."""
    return [change.path for change in changes if not _is_expected(change, root, blobs)]


def obstacles(changes: Sequence[Change], root: Path) -> list[str]:
    """Paths that no change accounts for, but that are in the way of one."""
    ours = {root / change.path for change in changes}
    found = set()
    for name, _, after in changes:
        path = root / name
        if after is None:
            continue
        for parent in (root / each for each in Path(name).parents[:-1]):
            if parent not in ours and _now(parent)[0] not in (None, FOLDER):
                found.add(parent)
        if after != FOLDER and _now(path)[0] == FOLDER:
            found |= set(path.rglob("*")) - ours
    return sorted(str(path.relative_to(root)) for path in found)


def apply(changes: Sequence[Change], root: Path, blobs: Blobs, sparing: Collection[str] = ()) -> None:
    """Make each path hold its `after`. The changes must be in order of path."""
    for change in reversed(changes):
        _clear(draft_of(root / change.path), None)  # left by a kill
        if change.path not in sparing:
            _clear(root / change.path, change.after)
    for change in changes:
        if change.after and change.path not in sparing:
            _put(root / change.path, change.after, blobs, root)


def _now(path: Path) -> tuple[Version | None, bytes]:
    return (None, b"") if is_behind_link(path) else read_version(path)


def _is_expected(change: Change, root: Path, blobs: Blobs) -> bool:
    path, (_, before, after) = root / change.path, change
    now, data = _now(path)
    if now in (before, after):
        return True
    if not (before and after):
        return False
    if before.kind != after.kind:
        return now is None  # killed between removing the one and making the other
    if not _is_shared(path):
        return False
    old, new = blobs.get(before.content), blobs.get(after.content)
    written = len(os.path.commonprefix([data, new]))  # noqa: RUF071 - these are contents, not paths
    return written > 0 and data[written:] == old[written:]  # killed while writing in place


def _clear(path: Path, after: Version | None) -> None:
    """Remove what cannot simply be replaced by `after`."""
    if not os.path.lexists(path) or is_behind_link(path):
        return
    if path.is_dir() and not path.is_symlink():
        if after != FOLDER:
            with suppress(OSError):  # it holds files that are not ours, so it stays
                path.rmdir()
    elif after in (None, FOLDER):
        path.unlink()
        fault_point("file.removed")


def _put(path: Path, version: Version, blobs: Blobs, root: Path) -> None:
    if is_behind_link(path):
        raise OSError(errno.ELOOP, "A folder on the way has become a link", str(path))
    if read_version(path)[0] == version:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if version == FOLDER:
        path.mkdir()
    elif version.kind == "link":
        draft = draft_of(path)
        draft.symlink_to(os.fsdecode(blobs.get(version.content)))
        draft.replace(path)
    elif _is_shared(path) and _has_all_links_in(root, path):
        _write_in_place(path, blobs.get(version.content), version.mode)
    else:
        replace_file(path, blobs.get(version.content), version.mode)
    fault_point("file.written")


def _is_shared(path: Path) -> bool:
    """Whether the file has another hard link, which replacing it would cut off."""
    return path.is_file() and not path.is_symlink() and path.stat().st_nlink > 1


def _has_all_links_in(root: Path, path: Path) -> bool:
    """Whether writing in place changes only the project's own files. uv and pnpm link to a cache that others share."""
    own = path.stat()
    return sum(os.path.samestat(own, each.lstat()) for each in walk(root)) >= own.st_nlink


def _write_in_place(path: Path, data: bytes, mode: int) -> None:
    with path.open("r+b") as file:
        file.write(data)
        file.flush()
        fault_point("file.drafted")
        file.truncate()
        os.fchmod(file.fileno(), mode)
        os.fsync(file.fileno())
