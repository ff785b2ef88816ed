"""Stored snapshots. A folder is a blob that lists its entries, so unchanged folders are shared between snapshots."""

import json
from collections.abc import Iterator, Mapping

from eca.checkpoints.blobs import TREE, Blobs
from eca.core.files import FOLDER, Change, Version

IGNORED = Version("ignored")


class Trees:
    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs

    def put(self, entries: Mapping[str, Version]) -> str:
        return self._blobs.put(json.dumps(entries, sort_keys=True, separators=(",", ":")).encode(), TREE)

    def entries(self, tree: str) -> dict[str, Version]:
        return {name: Version(*entry) for name, entry in json.loads(self._blobs.get(tree)).items()}

    def walk(self, tree: str, prefix: str = "") -> Iterator[tuple[str, Version]]:
        """Every path of a snapshot, each folder before what it holds."""
        for name, version in self.entries(tree).items():
            yield prefix + name, _plain(version)
            if version.kind == "folder":
                yield from self.walk(version.content, f"{prefix}{name}/")

    def diff(self, before: str | None, after: str | None) -> Iterator[Change]:
        """A path that enters or leaves a .gitignore was neither created nor removed, so it is not among these."""
        return (change for change in self.compare(before, after) if IGNORED not in (change.before, change.after))

    def compare(self, before: str | None, after: str | None, prefix: str = "") -> Iterator[Change]:
        """Every entry that differs, also those that are ignored on one side."""
        if before == after:
            return
        old, new = (self.entries(tree) if tree else {} for tree in (before, after))
        for name in sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name)):
            was, now = old.get(name), new.get(name)
            change = Change(prefix + name, was and _plain(was), now and _plain(now))
            if change.before != change.after:
                yield change
            if IGNORED not in (was, now):
                yield from self.compare(_subtree(was), _subtree(now), f"{prefix}{name}/")

    def find(self, tree: str, path: str) -> Version | None:
        """A snapshot's entry for a path. Inside an ignored folder, that is `IGNORED`."""
        version: Version | None = Version("folder", tree)
        for name in path.split("/"):
            if version is None or version.kind != "folder":
                return version if version == IGNORED else None
            version = self.entries(version.content).get(name)
        return version and _plain(version)


def _plain(version: Version) -> Version:
    return FOLDER if version.kind == "folder" else version


def _subtree(version: Version | None) -> str | None:
    return version.content if version and version.kind == "folder" else None
