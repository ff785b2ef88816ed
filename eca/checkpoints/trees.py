"""Stored snapshots. A folder is a blob that lists its entries, so unchanged folders are shared between snapshots."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from eca.checkpoints.blobs import TREE_PREFIX, Blobs
from eca.core.files import FOLDER, Change, Version

IGNORED = Version("ignored")


class Trees:
    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs

    def put(self, entries: Mapping[str, Version]) -> str:
        return self._blobs.put(json.dumps(entries, sort_keys=True, separators=(",", ":")).encode(), TREE_PREFIX)

    def entries(self, tree: str) -> dict[str, Version]:
        return {name: Version(*entry) for name, entry in json.loads(self._blobs.get(tree)).items()}

    def walk(self, tree: str, prefix: str = "") -> Iterator[tuple[str, Version]]:
        """Yield every path of a snapshot with its version, each folder before its contents."""
        for name, version in self.entries(tree).items():
            yield prefix + name, _without_subtree(version)
            if version.kind == "folder":
                yield from self.walk(version.content, f"{prefix}{name}/")

    def diff(self, before: str | None, after: str | None) -> Iterator[Change]:
        """The changes between two snapshots.

        Paths that are ignored in either snapshot are left out, because becoming ignored or unignored does not create or
        remove a file.
        """
        return (change for change in self.compare(before, after) if IGNORED not in (change.before, change.after))

    def compare(self, before: str | None, after: str | None, prefix: str = "") -> Iterator[Change]:
        """Like `diff`, but includes the entries that are ignored in one of the two snapshots."""
        if before == after:
            return
        old, new = (self.entries(tree) if tree else {} for tree in (before, after))
        for name in sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name)):
            old_entry, new_entry = old.get(name), new.get(name)
            change = Change(
                prefix + name, old_entry and _without_subtree(old_entry), new_entry and _without_subtree(new_entry)
            )
            if change.before != change.after:
                yield change
            if IGNORED not in (old_entry, new_entry):
                yield from self.compare(_subtree(old_entry), _subtree(new_entry), f"{prefix}{name}/")

    def with_changes(self, tree: str | None, changes: Iterable[Change]) -> str:
        """Store the snapshot that results from making these changes."""
        entries, inner = self.entries(tree) if tree else {}, defaultdict(list)
        for change in changes:
            name, _, rest = change.path.partition("/")
            if rest:
                inner[name].append(change._replace(path=rest))
            elif change.after:
                entries[name] = Version("folder", self.put({})) if change.after == FOLDER else change.after
            else:
                entries.pop(name, None)
        for name, inside in inner.items():
            subtree = _subtree(entries.get(name))
            if subtree or (name not in entries and any(each.after for each in inside)):
                entries[name] = Version("folder", self.with_changes(subtree, inside))
        return self.put(entries)

    def find(self, tree: str, path: str) -> Version | None:
        """A snapshot's entry for a path. Returns `IGNORED` for a path inside an ignored folder."""
        version: Version | None = Version("folder", tree)
        for name in path.split("/"):
            if version is None or version.kind != "folder":
                return version if version == IGNORED else None
            version = self.entries(version.content).get(name)
        return version and _without_subtree(version)


def _without_subtree(version: Version) -> Version:
    return FOLDER if version.kind == "folder" else version


def _subtree(version: Version | None) -> str | None:
    return version.content if version and version.kind == "folder" else None
