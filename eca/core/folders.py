"""Walking a folder tree repeatedly at low cost. Each listing is cached until its folder changes."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

# Two changes this close together may give a folder the same ctime, so a more recently changed folder is not cached.
_CLOCK_TICK_NS = 2 * 10**9


class FolderListing(NamedTuple):
    """A folder's path, ending in a slash, and the names in it. Strings are used because a Path costs much more."""

    path: str
    folders: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    links: tuple[str, ...] = ()


def walk_folders(root: str, should_enter: Callable[[str], bool]) -> Iterator[FolderListing]:
    """List `root` and the folders below it that `should_enter` accepts, breadth first. Links are not followed."""
    pending = deque([root])
    while pending:
        yield (found := list_folder(pending.popleft()))
        pending += filter(should_enter, (found.path + name for name in found.folders))


def list_folder(folder: str) -> FolderListing:
    """List one folder. A folder that cannot be read is listed as empty."""
    path = folder.rstrip("/") + "/"
    try:
        status = os.stat(path)  # noqa: PTH116
        can_cache = time.time_ns() - status.st_ctime_ns > _CLOCK_TICK_NS
        return _read_cached(path, status.st_ino, status.st_ctime_ns) if can_cache else _read(path)
    except OSError:
        return FolderListing(path)


@lru_cache(maxsize=100_000)
def _read_cached(path: str, *_version: int) -> FolderListing:
    return _read(path)


def _read(path: str) -> FolderListing:
    folders: list[str] = []
    files: list[str] = []
    links: list[str] = []
    with os.scandir(path) as entries:
        for entry in entries:
            (links if entry.is_symlink() else folders if entry.is_dir() else files).append(entry.name)
    return FolderListing(path, tuple(folders), tuple(files), tuple(links))
