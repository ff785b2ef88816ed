"""Stored snapshots. A folder is a blob that lists its entries, so unchanged folders are shared between snapshots."""

import json
from collections.abc import Iterator, Mapping

from eca.core.blobs import TREE, Blobs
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

    def diff(self, before: str | None, after: str | None, prefix: str = "") -> Iterator[Change]:
        if before == after:
            return
        old, new = (self.entries(tree) if tree else {} for tree in (before, after))
        for name in sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name)):
            was, now = old.get(name), new.get(name)
            # A path that enters or leaves a .gitignore was neither created nor removed.
            if IGNORED in (was, now):
                continue
            change = Change(prefix + name, was and _plain(was), now and _plain(now))
            if change.before != change.after:
                yield change
            yield from self.diff(_subtree(was), _subtree(now), f"{prefix}{name}/")


def _plain(version: Version) -> Version:
    return FOLDER if version.kind == "folder" else version


def _subtree(version: Version | None) -> str | None:
    return version.content if version and version.kind == "folder" else None
