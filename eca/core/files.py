"""Versions of files, the changes between them, and atomic replacement of a file."""

import hashlib
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from eca.core.faults import fault_point


class Version(NamedTuple):
    """The state of one path. `content` is the digest of a file's content or of a link's target.

    For a `skipped` file, `content` is the reason why the file was not stored, and `mode` is a timestamp, so that a
    change to the file can still be detected.
    """

    kind: Literal["file", "link", "folder", "skipped", "ignored"]
    content: str = ""
    mode: int = 0

    @property
    def has_content(self) -> bool:
        return self.kind in ("file", "link")


FOLDER = Version("folder")


class Change(NamedTuple):
    """A path's version before and after a change. None means that the path does not exist.

    The path is relative if it is inside the workspace, and absolute otherwise.
    """

    path: str
    before: Version | None
    after: Version | None

    @property
    def is_folder(self) -> bool:
        """Whether the change only creates or removes a folder."""
        return {self.before, self.after} == {None, FOLDER}

    @property
    def why_not_covered(self) -> str | None:
        """The reason why snapshots can neither show nor revert this change, or None if they can."""
        if self.path.startswith("/"):
            return "it is outside the workspace"
        return next((each.content for each in (self.before, self.after) if each and each.kind == "skipped"), None)

    def reversed(self) -> "Change":
        return Change(self.path, self.after, self.before)


def net_changes(changes: Iterable[Change]) -> list[Change]:
    """Combine successive changes into one for each path. A path that ends as it began is left out."""
    return [change for change in sorted(combined(changes)) if change.before != change.after]


def combined(changes: Iterable[Change]) -> list[Change]:
    """One change for each path, from its first version to its last."""
    total: dict[str, Change] = {}
    for change in changes:
        total[change.path] = total.get(change.path, change)._replace(after=change.after)
    return list(total.values())


def file_names(changes: Iterable[Change]) -> list[str]:
    return list(dict.fromkeys(change.path for change in changes if not change.is_folder))


def expand_home(name: os.PathLike[str] | str) -> Path:
    """Expand a leading `~`. A name such as `~notes.txt`, for which `Path.expanduser` would raise, stays as it is."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def changed_at(path: Path | str) -> int:
    """When a file last changed or moved (its ctime), in ns, or 0 if it does not exist.

    A time in whole seconds suggests a coarse clock, so two seconds are added to be safe.
    """
    try:
        at = os.lstat(path).st_ctime_ns
    except OSError:
        return 0
    return at if at % 10**9 else at + 2 * 10**9


def earliest_ctime(timestamp: float) -> int:
    """The earliest ctime, in ns, that a file written at `timestamp` can have. The kernel's clock for files lags."""
    return int(timestamp * 1e9) - 10_000_000


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:40]


def read_version(path: Path) -> tuple[Version | None, bytes]:
    """The current version of `path`, and its content. Links are not followed."""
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


def is_own_output(path: Path) -> bool:
    """Whether this process's stdout or stderr is redirected to the file."""
    with suppress(OSError):
        return any(os.path.samestat(path.lstat(), os.fstat(stream)) for stream in (1, 2))
    return False


def is_behind_link(path: Path) -> bool:
    """Whether one of the path's parent folders is now a link, so that the path no longer names the recorded file."""
    return os.path.realpath(path.parent) != str(path.parent)


def replace_file(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Replace a file atomically. The temporary file's name is fixed, so a retry removes what a killed call left."""
    temp = temp_path_for(path)
    temp.unlink(missing_ok=True)
    try:
        with open(temp, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            file.flush()
            with suppress(OSError):
                old = path.lstat()
                os.fchown(file.fileno(), old.st_uid, old.st_gid)
            os.fchmod(file.fileno(), mode)
            os.fsync(file.fileno())
        fault_point("file.drafted")
        temp.replace(path)
    finally:
        temp.unlink(missing_ok=True)


def temp_path_for(path: Path) -> Path:
    """The temporary path at which new content is written before it is renamed to `path`."""
    return path.with_name(f".eca-{digest(os.fsencode(path.name))[:12]}.tmp")
