"""Taking snapshots of a workspace.

Snapshots do not use git's storage. The user's repository, configuration and hooks do not affect them, and a nested
repository is treated like any other folder. When nothing has changed, a snapshot costs one stat for each file.
"""

import json
import os
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from pathlib import Path, PurePosixPath

from sqlalchemy import delete, select

from eca.checkpoints.store import Store
from eca.checkpoints.trees import IGNORED
from eca.core.branch import Branch
from eca.core.files import FOLDER, Change, Version, is_behind_link, is_own_output, read_version
from eca.core.git import git
from eca.core.ignore import Rules
from eca.core.records import Intent
from eca.core.stages import StageWork
from eca.core.tables import SCAN
from eca.core.text import valid_unicode
from eca.workspace import ignored

MAX_FILE_BYTES = 20 * 2**20
MAX_FILES = 100_000
MAX_TOTAL_BYTES = 2 * 2**30
TOO_LARGE = (
    f"The workspace has over {MAX_FILES:,} files or {MAX_TOTAL_BYTES // 2**30} GB, so no snapshots are taken: "
    "what commands change is not listed and cannot be undone. Work in a smaller folder, or add to .gitignore."
)
_SECOND_NS = 10**9
_TICK_NS = 30_000_000

Stamp = tuple[int, int, int, int]
_STAMP = attrgetter("st_ctime_ns", "st_size", "st_mtime_ns", "st_ino")
_ABSENT: Stamp = (0, 0, 0, 0)


@dataclass(frozen=True)
class SnapshotDiff:
    """A new snapshot, and what has changed since an earlier one."""

    snapshot: str | None
    changes: list[Change]
    removed_unstored_file: bool = False  # a file was removed whose content is in no snapshot
    new_products: list[str] = field(default_factory=list)
    replaced_products: list[str] = field(default_factory=list)


@dataclass
class _Folder:
    """The cached state of one folder, as of the last snapshot."""

    path: str
    hidden: bool = False  # the folder is ignored, and is entered only to reach a file added by `cover`
    inputs: object = None  # the other inputs of the listing, such as the inherited rules
    rules: Rules = field(default_factory=Rules)
    verdicts: dict[tuple[str, bool], bool] = field(default_factory=dict)  # whether (name, is_folder) is ignored
    files: list[str] = field(default_factory=list)
    folders: dict[str, "_Folder"] = field(default_factory=dict)
    left_out: dict[str, Version] = field(default_factory=dict)
    watched: list[bytes] = field(default_factory=list)  # paths to stat: the files, then the folder and its .gitignore
    stamps: list[Stamp] = field(default_factory=list)
    size: int = 0
    settled: bool = False  # every stamp is old enough to be trusted; see `_is_settled`
    tree: str = ""  # empty when it must be computed again


class Snapshots:
    def __init__(self, store: Store, workspace: Path, secret: str = "") -> None:
        self._store = store
        self._secret = secret.encode()
        self._root = _Folder(str(workspace))
        self._covered: set[str] = set()
        self._is_cache_dirty = False
        self._too_large = False

    @classmethod
    def for_branch(cls, store: Store, branch: Branch, workspace: Path, secret: str) -> "Snapshots":
        """Snapshots for a thread. They include an ignored file if git tracks it or the thread has edited it."""
        snapshots = cls(store, workspace, secret)
        snapshots.cover_edits(branch)
        tracked = git(workspace, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard") or ""
        snapshots.cover(filter(None, tracked.split("\0")))
        return snapshots

    def cover_edits(self, branch: Branch) -> None:
        self.cover(change.path for intent in branch.latest(Intent) for change in intent.changes)
        self.cover(name for work in branch.latest(StageWork) for name in work.edited_files)

    def cover(self, names: Iterable[str]) -> None:
        """Include these files of the workspace from now on, even if they are ignored."""
        paths = (PurePosixPath(name) for name in names)
        inside = (path for path in paths if not path.is_absolute() and ".git" not in path.parts)
        self._covered |= {f"{self._root.path}/{each}" for path in inside for each in (path, *path.parents[:-1])}

    def take(self) -> str | None:
        """Store the workspace and return the snapshot's name. If it is too large, return None without reading files."""
        if self._too_large:
            return None
        now = time.time_ns()
        stale, files, size = [], 0, 0
        for folder in self._scan(self._root, Rules.above(Path(self._root.path))):
            files, size = files + len(folder.files) + 1, size + folder.size
            if files > MAX_FILES or size > MAX_TOTAL_BYTES:
                self._too_large = True
                return None
            if not folder.tree:
                stale.append(folder)
        for folder in stale:
            self._store_folder(folder, now)
        return self._root.tree

    def since(self, before: str | None, start: int, command: str = "") -> SnapshotDiff:
        """Take a snapshot and compare it with `before`, which was taken at `start` (in ns), before `command` ran."""
        if not (before and (after := self.take())):
            return SnapshotDiff(None, [])
        trees, root = self._store.trees, Path(self._root.path)
        found = list(trees.compare(before, after))
        if newly_ignored := tuple(each.path for each in found if each.before and each.after == IGNORED):
            # A command that makes a file ignored may also have changed it, and that change must still show.
            stored = (name for name, version in trees.walk(before) if version != IGNORED)
            self.cover(name for name in stored if name.startswith(newly_ignored))
            after = self.take()
            found = list(trees.compare(before, after)) if after else []
        changes = [each for each in found if IGNORED not in (each.before, each.after)]
        created = {each.path for each in found if each.before is None}
        were_ignored = [each for each in found if each.before == IGNORED]
        removed = [each.path for each in were_ignored if not each.after]
        unkept = [*self._ignored(self._root), *(each.path for each in were_ignored if each.after)]
        written = ignored.written_since(start, root, unkept, created, command)
        changes = sorted([*changes, *written.changes, *ignored.removals(removed, command)], key=attrgetter("path"))
        changes = [each for each in changes if not is_own_output(root / each.path)]
        gone = [each.path for each in changes if each.why_not_covered and not (root / each.path).is_file()]
        removed_unstored_file = not all(map(ignored.is_routine, removed + gone))
        return SnapshotDiff(after, changes, removed_unstored_file, written.new_products, written.replaced_products)

    def keep(self, name: str) -> Version | None:
        """Store one path's current content, even if it is ignored, and return its version."""
        path = Path(self._root.path, name)
        if is_behind_link(path):
            return None
        return (
            FOLDER if path.is_dir() and not path.is_symlink() else self._store_file(str(path), _stamps([str(path)])[0])
        )

    def save_cache(self) -> None:
        if self._is_cache_dirty:
            present = {path: cached for path, cached in self._cache.items() if os.path.lexists(path)}
            row = {"workspace": self._root.path, "data": zlib.compress(json.dumps(present).encode(), level=1)}
            with self._store.database.transaction():
                self._store.database.write(delete(SCAN).where(SCAN.c.workspace == self._root.path))
                self._store.database.write(self._store.database.insert_new(SCAN), row)

    @cached_property
    def _cache(self) -> dict[str, tuple[Stamp, Version]]:
        rows = self._store.database.rows(select(SCAN.c.data).where(SCAN.c.workspace == self._root.path))
        try:
            saved = json.loads(zlib.decompress(rows[0].data)) if rows else {}
            return {path: (tuple(stamp), Version(*version)) for path, (stamp, version) in saved.items()}
        except (zlib.error, ValueError, TypeError, AttributeError):
            return {}  # a damaged cache is rebuilt

    def _ignored(self, folder: _Folder) -> Iterator[str]:
        """The ignored files and folders of the latest snapshot, except eca's state folder."""
        for name, version in folder.left_out.items():
            if version == IGNORED and (path := f"{folder.path}/{name}") != str(self._store.home.path):
                yield path[len(self._root.path) :].lstrip("/")
        for inner in folder.folders.values():
            yield from self._ignored(inner)

    def _scan(self, folder: _Folder, inherited: Rules) -> Iterator[_Folder]:
        """Stat everything, and mark the folders that must be stored again. Yields each folder after its subfolders."""
        stamps, inputs = _stamps(folder.watched), (inherited, folder.hidden, len(self._covered))
        if stamps != folder.stamps or inputs != folder.inputs or not folder.settled:
            # Stat the folder before listing it, so that a change made during the listing is noticed next time.
            own = [folder.path + "/.", folder.path + "/.gitignore"]
            own_stamps = _stamps(own)
            self._list(folder, inherited.adding(folder.path))
            files = [f"{folder.path}/{name}" for name in folder.files]
            stamps = _stamps(files)
            own_count = 1 if own_stamps[1] == _ABSENT else 2  # a new .gitignore shows in the folder's own stamp
            folder.watched = [os.fsencode(path) for path in files + own[:own_count]]
            folder.stamps, folder.inputs = stamps + own_stamps[:own_count], inputs
            folder.size = sum(size for _, size, _, _ in stamps if size <= MAX_FILE_BYTES)
        for inner in folder.folders.values():
            yield from self._scan(inner, folder.rules)
            if not inner.tree:
                folder.tree = ""
        yield folder

    def _list(self, folder: _Folder, rules: Rules) -> None:
        verdicts = folder.verdicts if rules == folder.rules else {}
        previous = folder.folders
        folder.rules, folder.verdicts, folder.tree = rules, verdicts, ""
        folder.files, folder.folders, folder.left_out = [], {}, {}
        try:
            entries = list(os.scandir(folder.path))
        except OSError:
            entries = []
        for entry in entries:
            name, is_folder = entry.name, entry.is_dir(follow_symlinks=False)
            if (name, is_folder) not in verdicts:
                verdicts[name, is_folder] = rules.ignore(entry.path, is_folder=is_folder)
            is_ignored = folder.hidden or verdicts[name, is_folder]
            if (is_ignored and entry.path not in self._covered) or entry.path == str(self._store.home.path):
                folder.left_out[valid_unicode(name)] = IGNORED
            elif name != valid_unicode(name):
                folder.left_out[valid_unicode(name)] = Version("skipped", "its name is not UTF-8")
            elif is_folder and not os.access(entry.path, os.R_OK | os.X_OK):
                folder.left_out[name] = Version("skipped", "it cannot be read")
            elif is_folder:
                folder.folders[name] = previous.get(name) or _Folder(entry.path)
                folder.folders[name].hidden = is_ignored
            else:
                folder.files.append(name)

    def _store_folder(self, folder: _Folder, now: int) -> None:
        entries = {name: Version("folder", inner.tree) for name, inner in folder.folders.items()} | folder.left_out
        new_entries = {}
        with self._store.database.batch():
            for name, stamp in zip(folder.files, folder.stamps, strict=False):
                path = f"{folder.path}/{name}"
                cached = self._cache.get(path)
                version = cached[1] if cached and cached[0] == stamp else self._store_file(path, stamp)
                if version:
                    entries[name] = version
                    if _is_settled(stamp, now) and cached != (stamp, version):
                        new_entries[path] = (stamp, version)
            tree = self._store.trees.put(entries)
        # Update the cache only after the commit, so that it never names content whose write was rolled back.
        self._cache.update(new_entries)
        self._is_cache_dirty |= bool(new_entries)
        folder.tree, folder.settled = tree, all(_is_settled(stamp, now) for stamp in folder.stamps)

    def _store_file(self, path: str, stamp: Stamp) -> Version | None:
        _, size, modified, _ = stamp
        if size > MAX_FILE_BYTES:
            return Version("skipped", f"it is over {MAX_FILE_BYTES // 2**20} MB", modified)
        try:
            version, data = read_version(Path(path))
        except OSError:
            return Version("skipped", "it cannot be read", modified)
        if self._secret and self._secret in data:
            return Version("skipped", "it holds the model's key", modified)
        if version and version.has_content:
            self._store.blobs.put(data)
            return version
        return None if version == FOLDER else version  # it has just become a folder, which the next listing will find


def _is_settled(stamp: Stamp, now: int) -> bool:
    """Whether a stamp is old enough that any further change would give a different one.

    Two changes within one tick of the file system's clock can leave the same stamp, and some clocks tick in seconds.
    """
    changed = stamp[0]
    return now - changed > (_TICK_NS if changed % _SECOND_NS else 2 * _SECOND_NS)


def _stamps(paths: Sequence[str | bytes]) -> list[Stamp]:
    """Stat each path. This is the hot loop of a snapshot, and it runs entirely in C unless a path is missing."""
    try:
        return list(map(_STAMP, map(os.lstat, paths)))
    except OSError:
        return [_ABSENT] if len(paths) == 1 else [_stamps([path])[0] for path in paths]
