"""Versions of files, the changes between them, and replacing a file so that no kill can tear it."""

import hashlib
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from eca.core.faults import fault_point


class Version(NamedTuple):
    """What is at a path. `content` is a digest.

    A `skipped` file has instead the reason why it was not kept, and in `mode` its time, so that a change still shows.
    """

    kind: Literal["file", "link", "folder", "skipped", "ignored"]
    content: str = ""
    mode: int = 0

    @property
    def has_content(self) -> bool:
        return self.kind in ("file", "link")


FOLDER = Version("folder")


class Change(NamedTuple):
    """A path, relative if it is inside the workspace, before and after. None means that nothing is there."""

    path: str
    before: Version | None
    after: Version | None

    @property
    def is_folder(self) -> bool:
        return {self.before, self.after} == {None, FOLDER}

    @property
    def why_not_covered(self) -> str | None:
        """Why snapshots can neither show nor revert this change, if they cannot."""
        if self.path.startswith("/"):
            return "it is outside the workspace"
        return next((each.content for each in (self.before, self.after) if each and each.kind == "skipped"), None)

    def reversed(self) -> "Change":
        return Change(self.path, self.after, self.before)


def net(changes: Iterable[Change]) -> list[Change]:
    """The sum of successive changes, by path. What was changed back drops out."""
    total: dict[str, Change] = {}
    for change in changes:
        total[change.path] = total.get(change.path, change)._replace(after=change.after)
    return [change for _, change in sorted(total.items()) if change.before != change.after]


def file_names(changes: Iterable[Change]) -> list[str]:
    return list(dict.fromkeys(change.path for change in changes if not change.is_folder))


def changed_at(path: Path | str) -> int:
    """When a file last changed or moved, in ns, or 0 if it is not there. Whole seconds are rounded up to be safe."""
    try:
        at = os.lstat(path).st_ctime_ns
    except OSError:
        return 0
    return at if at % 10**9 else at + 2 * 10**9


def file_clock(timestamp: float) -> int:
    """The earliest time, in ns, that a file written at `timestamp` can show. The kernel's clock for files lags."""
    return int(timestamp * 1e9) - 10_000_000


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:40]


def read_version(path: Path) -> tuple[Version | None, bytes]:
    """What is at `path` now, with its content. Links are not followed."""
    try:
        mode = path.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None, b""
    if stat.S_ISDIR(mode):
        return FOLDER, b""
    if stat.S_ISLNK(mode):
        target = os.readlink(os.fsencode(path))  # noqa: PTH115 - a Path would normalise the target
        return Version("link", digest(target)), target
    if not stat.S_ISREG(mode):
        return Version("skipped", "it is not a regular file"), b""
    data = path.read_bytes()
    return Version("file", digest(data), stat.S_IMODE(mode)), data


def is_behind_link(path: Path) -> bool:
    """Whether a folder on the way has become a link, so that the path is another file than the one recorded."""
    return os.path.realpath(path.parent) != str(path.parent)


def replace_file(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Swap in new content. The draft's name is fixed, so repeating a killed call clears away what it left."""
    draft = draft_of(path)
    draft.unlink(missing_ok=True)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            file.flush()
            with suppress(OSError):
                old = path.lstat()
                os.fchown(file.fileno(), old.st_uid, old.st_gid)
            os.fchmod(file.fileno(), mode)
            os.fsync(file.fileno())
        fault_point("file.drafted")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def draft_of(path: Path) -> Path:
    return path.with_name(f".eca-{digest(os.fsencode(path.name))[:12]}.tmp")
