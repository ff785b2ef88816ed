"""Writing stored versions of files to the workspace. It is idempotent, so it can be repeated after a kill."""

import errno
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from eca.checkpoints.blobs import Blobs
from eca.core.faults import fault_point
from eca.core.files import FOLDER, Change, Version, is_behind_link, read_version, replace_file, temp_path_for
from eca.core.ignore import walk


def conflicts(changes: Sequence[Change], root: Path, blobs: Blobs) -> list[str]:
    """The paths that match neither their `before` nor their `after`, because someone else has changed them."""
    return [change.path for change in changes if not _is_expected(change, root, blobs)]


def obstacles(changes: Sequence[Change], root: Path) -> list[str]:
    """The paths that would block a change but are not among the changes, such as a file where a folder must go."""
    ours = {root / change.path for change in changes}
    found = set()
    for name, _, after in changes:
        path = root / name
        if after is None:
            continue
        for parent in (root / each for each in Path(name).parents[:-1]):
            if parent not in ours and _read_current(parent)[0] not in (None, FOLDER):
                found.add(parent)
        if after != FOLDER and _read_current(path)[0] == FOLDER:
            found |= set(path.rglob("*")) - ours
    return sorted(str(path.relative_to(root)) for path in found)


def apply(changes: Sequence[Change], root: Path, blobs: Blobs, skip: Collection[str] = ()) -> None:
    """Make each path match its `after`, except the paths in `skip`. The changes must be sorted by path."""
    for change in reversed(changes):
        _clear(temp_path_for(root / change.path), None)  # a temporary file that a killed run may have left
        if change.path not in skip:
            _clear(root / change.path, change.after)
    for change in changes:
        if change.after and change.path not in skip:
            _put(root / change.path, change.after, blobs, root)


def _read_current(path: Path) -> tuple[Version | None, bytes]:
    return (None, b"") if is_behind_link(path) else read_version(path)


def _is_expected(change: Change, root: Path, blobs: Blobs) -> bool:
    path, (_, before, after) = root / change.path, change
    current, data = _read_current(path)
    if current in (before, after):
        return True
    if not (before and after):
        return False
    if before.kind != after.kind:
        return current is None  # killed between removing the old entry and creating the new one
    if not _has_hard_links(path):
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
            with suppress(OSError):  # the folder still contains other files, so it stays
                path.rmdir()
    elif after in (None, FOLDER):
        path.unlink()
        fault_point("file.removed")


def _put(path: Path, version: Version, blobs: Blobs, root: Path) -> None:
    if is_behind_link(path):
        raise OSError(errno.ELOOP, "A parent folder has become a link", str(path))
    if read_version(path)[0] == version:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if version == FOLDER:
        path.mkdir()
    elif version.kind == "link":
        draft = temp_path_for(path)
        draft.symlink_to(os.fsdecode(blobs.get(version.content)))
        draft.replace(path)
    elif _has_hard_links(path) and _has_all_links_in(root, path):
        _write_in_place(path, blobs.get(version.content), version.mode)
    else:
        replace_file(path, blobs.get(version.content), version.mode)
    fault_point("file.written")


def _has_hard_links(path: Path) -> bool:
    """Whether the file has another hard link, which would keep the old content if the file were replaced."""
    return path.is_file() and not path.is_symlink() and path.stat().st_nlink > 1


def _has_all_links_in(root: Path, path: Path) -> bool:
    """Whether all of the file's hard links are under `root`, so that it is safe to write in place.

    uv and pnpm hard-link files to a cache that other projects share.
    """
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
