"""Finding the ignored files that a command changed. Snapshots hold none of their content, so this goes by ctime."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from pathspec import GitIgnoreSpec

from eca.core.files import Change, Version, changed_at
from eca.core.ignore import ALWAYS_IGNORED
from eca.core.text import valid_unicode

MAX_FILES_IN_FOLDER = 5_000
_CACHES = GitIgnoreSpec.from_lines([*ALWAYS_IGNORED, ".git"])
# What builds, tests and servers write as a matter of course. It counts as a change only if the command names it.
_OUTPUT_FOLDERS = "build/ dist/ target/ out/ obj/ coverage/ htmlcov/ log/ logs/ tmp/ venv/ .*/ *.egg-info/"
_OUTPUT_FILES = """*.log *.out *.pid *.tmp *.swp *~ *.o *.a *.d *.so *.pyc *.class *.tsbuildinfo .*cache .coverage*
    coverage.* junit*.xml"""
OUTPUT_FILES = GitIgnoreSpec.from_lines(_OUTPUT_FILES.split())
_OUTPUT = _CACHES + OUTPUT_FILES + GitIgnoreSpec.from_lines(_OUTPUT_FOLDERS.split())
_NOT_KEPT = Version("skipped", "it is ignored, so no copy was kept")


def is_named(path: str, command: str) -> bool:
    """Whether a command spells out the file's name."""
    return bool(re.search(rf"(?<![\w.-]){re.escape(path.rpartition('/')[2])}(?![\w.-])", command))


def is_cache(name: str) -> bool:
    return _CACHES.match_file(name) or _CACHES.match_file(f"{name}/")


def changed_since(start: int, root: Path, ignored: Iterable[str], created: set[str], command: str) -> Iterator[Change]:
    """The changes since `start` (in ns) in the `ignored` files and folders, of which `created` are new."""
    ignored = set(ignored)
    found = {name for entry in ignored for name in _written_since(start, root, entry)}
    for name in sorted(found | set(_named_inside(ignored, command))):
        if (at := changed_at(root / name)) < start:
            continue
        is_new = not created.isdisjoint([name, *map(str, Path(name).parents)])
        if name in found and not _OUTPUT.match_file(name):
            yield Change(valid_unicode(name), None if is_new else _NOT_KEPT, _NOT_KEPT._replace(mode=at))
        elif is_named(name, command) and not is_new and (name in ignored or _is_source(root, name)):
            yield Change(valid_unicode(name), _NOT_KEPT, _NOT_KEPT._replace(mode=at))


def removals(removed: Iterable[str], command: str) -> Iterator[Change]:
    """The changes for ignored files and folders that are gone."""
    for name in removed:
        if not (_OUTPUT.match_file(name) or _OUTPUT.match_file(f"{name}/")) or is_named(name, command):
            yield Change(name, _NOT_KEPT, None)


def _written_since(start: int, root: Path, name: str) -> Iterator[str]:
    """The files that were written there. A folder stands for the files that were removed from it."""
    if (root / name).is_symlink() or not (root / name).is_dir():
        yield from [name] * (not is_cache(name))
    elif not _OUTPUT.match_file(f"{name}/"):
        yield from filter(None, islice(_walk(start, root, name), MAX_FILES_IN_FOLDER))


def _walk(start: int, root: Path, name: str) -> Iterator[str | None]:
    """One item for each file, so that the caller can bound the work: its name if it was written, else None."""
    for folder, folders, files in os.walk(root / name):
        inside = os.path.relpath(folder, root)
        is_written = {each: changed_at(f"{folder}/{each}") >= start for each in (*files, *folders)}
        yield from (f"{inside}/{each}" if is_written[each] else None for each in files)
        if changed_at(folder) >= start and not any(is_written.values()):
            yield inside
        folders[:] = [each for each in folders if not _OUTPUT.match_file(f"{each}/")]


def _named_inside(folders: set[str], command: str) -> Iterator[str]:
    """The paths that a command spells out inside these folders, which may be too large to search."""
    for word in set(re.findall(r"[\w.@+-]+(?:/[\w.@+-]+)+", command)):
        if ".git" not in (path := Path(word)).parts and not folders.isdisjoint(map(str, path.parents)):
            yield str(path)


def _is_source(root: Path, name: str) -> bool:
    if OUTPUT_FILES.match_file(name) or not (root / name).is_file() or not os.access(root / name, os.R_OK):
        return False
    with (root / name).open("rb") as file:
        return b"\0" not in file.read(8192)
