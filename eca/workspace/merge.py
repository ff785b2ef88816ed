"""Three-way merges of file contents, by git, and of lists of changes."""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from eca.checkpoints.blobs import Blobs
from eca.core.files import FOLDER, Change, Version, net_changes
from eca.core.git import git


class Conflict(Exception):
    pass


def merge(ours: bytes, base: bytes, theirs: bytes) -> bytes | None:
    """Apply the change from `base` to `theirs` to `ours`. Return None if the two sides conflict."""
    if ours in (base, theirs):
        return theirs
    with tempfile.TemporaryDirectory() as scratch:
        files = {"ours": ours, "base": base, "theirs": theirs}
        for name, data in files.items():
            Path(scratch, name).write_bytes(data)
        return None if git(Path(scratch), "merge-file", *files) is None else Path(scratch, "ours").read_bytes()


def with_change(present: Version | None, change: Change, blobs: Blobs) -> Version | None:
    """The version that a path has once the change is merged into it. Raises `Conflict` if it cannot be."""
    _, before, after = change
    if present and before and after and present.kind == before.kind == after.kind == "file":
        if (merged := merge(*(blobs.get(each.content) for each in (present, before, after)))) is None:
            raise Conflict
        return Version("file", blobs.put(merged), present.mode if before.mode == after.mode else after.mode)
    if change.is_folder and present in (None, FOLDER):
        return after
    if _content(present) == _content(after):
        return present
    if _content(present) != _content(before):
        raise Conflict
    return after


def merge_changes(
    changes: Iterable[Change], present: Callable[[str], Version | None], blobs: Blobs
) -> tuple[list[Change], list[str]]:
    """Merge changes one after another. Returns the net changes to make here, and the paths that conflict."""
    merged, versions, conflicts = [], dict[str, Version | None](), []
    for change in changes:
        now = versions[change.path] if change.path in versions else present(change.path)
        try:
            versions[change.path] = with_change(now, change, blobs)
            merged.append(Change(change.path, now, versions[change.path]))
        except Conflict:
            conflicts.append(change.path)
    return net_changes(merged), sorted(set(conflicts))


def is_mergeable(change: Change) -> bool:
    """Whether a change can be taken to another folder. One inside a git directory belongs to that clone alone."""
    return not change.why_not_covered and ".git" not in change.path.lower().split("/")


def _content(version: Version | None) -> Version | None:
    """A version without its file mode, which can differ between clones."""
    return None if version in (None, FOLDER) else version and version._replace(mode=0)
