"""Finding the ignored files that a command wrote. Snapshots do not store their content, so this relies on ctime."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from pathspec import GitIgnoreSpec

from eca.core.files import Change, Version, changed_at
from eca.core.ignore import ALWAYS_IGNORED
from eca.core.text import valid_unicode

MAX_FILES_IN_FOLDER = 5_000
_CACHES = GitIgnoreSpec.from_lines([*ALWAYS_IGNORED, ".git"])
# Files that builds, tests and servers routinely write. They are examined only if the command names them.
_ROUTINE_FOLDERS = "build/ target/ obj/ coverage/ htmlcov/ log/ logs/ venv/ .*/ *.egg-info/"
_ROUTINE_FILES = """*.log *.out *.pid *.tmp *.swp *~ *.o *.a *.d *.so *.pyc *.class *.tsbuildinfo .*cache .coverage*
    coverage.* junit*.xml"""
ROUTINE_FILES = GitIgnoreSpec.from_lines(_ROUTINE_FILES.split())
_ROUTINE = _CACHES + ROUTINE_FILES + GitIgnoreSpec.from_lines(_ROUTINE_FOLDERS.split())
_GENERATED = _ROUTINE + GitIgnoreSpec.from_lines(["out/", "dist/", "tmp/"])
NOT_KEPT_BECAUSE = "it is ignored, so no copy was kept"
_NOT_KEPT = Version("skipped", NOT_KEPT_BECAUSE)


@dataclass
class Written:
    """The ignored files that a command wrote.

    A source file counts as a change, so the check must run. Any other file is a product, such as a compiled program.
    """

    changes: list[Change] = field(default_factory=list)
    new_products: list[str] = field(default_factory=list)
    replaced_products: list[str] = field(default_factory=list)


def is_named(path: str, command: str) -> bool:
    """Whether the command's text contains the file's name."""
    return bool(re.search(rf"(?<![\w.-]){re.escape(path.rpartition('/')[2])}(?![\w.-])", command))


def is_routine(name: str) -> bool:
    """Whether a path is a cache, a log or another file that builds and tests routinely write."""
    return _matches(_ROUTINE, name)


def is_generated(name: str) -> bool:
    """Whether a path is routine, or in a folder such as `dist` that builds usually write."""
    return _matches(_GENERATED, name)


def written_since(start: int, root: Path, ignored: Iterable[str], created: set[str], command: str) -> Written:
    """Find what was written since `start` (in ns) in the `ignored` files and folders. `created` lists the new ones."""
    ignored, written = set(ignored), Written()
    found = {name for entry in ignored for name in _written_in(start, root, entry)}
    for name in sorted(found | set(_named_inside(ignored, command))):
        at, named = changed_at(root / name), is_named(name, command)
        if at < start or ROUTINE_FILES.match_file(name) or (is_routine(name) and not named):
            continue
        is_new = not created.isdisjoint([name, *map(str, Path(name).parents)])
        is_generated = _matches(_GENERATED, name)
        is_source = (named and not is_generated) if is_new else (named or not is_generated)
        if (root / name).is_dir():  # files were removed from this folder, or else the command only names it
            if name in found and not (is_new or is_generated):
                written.changes.append(Change(valid_unicode(name), _NOT_KEPT, _NOT_KEPT._replace(mode=at)))
        elif is_source and _is_text(root / name):
            before = None if is_new else _NOT_KEPT
            written.changes.append(Change(valid_unicode(name), before, _NOT_KEPT._replace(mode=at)))
        else:
            (written.new_products if is_new or is_generated else written.replaced_products).append(valid_unicode(name))
    return written


def removals(removed: Iterable[str], command: str) -> Iterator[Change]:
    """The changes to report for ignored files and folders that were removed."""
    for name in removed:
        if not _matches(_CACHES, name) and (is_named(name, command) or not _matches(_GENERATED, name)):
            yield Change(name, _NOT_KEPT, None)


def _matches(patterns: GitIgnoreSpec, name: str) -> bool:
    """Whether the name matches as a file or as a folder."""
    return patterns.match_file(name) or patterns.match_file(f"{name}/")


def _written_in(start: int, root: Path, name: str) -> Iterator[str]:
    """The files at or below `name` that may have been written. A folder is listed if files were removed from it."""
    path = root / name
    if path.is_symlink() or not path.is_dir():
        if not _CACHES.match_file(name):
            yield name
    elif not (is_routine(name) or (path / "pyvenv.cfg").exists()):
        yield from filter(None, islice(_walk(start, root, name), MAX_FILES_IN_FOLDER))


def _walk(start: int, root: Path, name: str) -> Iterator[str | None]:
    """Yield each file's name if it was written, else None, so that the caller can limit the files examined."""
    for folder, folders, files in os.walk(root / name):
        inside = os.path.relpath(folder, root)
        is_written = {each: changed_at(f"{folder}/{each}") >= start for each in (*files, *folders)}
        yield from (f"{inside}/{each}" if is_written[each] else None for each in files)
        if changed_at(folder) >= start and not any(is_written.values()):
            yield inside
        folders[:] = [each for each in folders if not _ROUTINE.match_file(f"{each}/")]


def _named_inside(folders: set[str], command: str) -> Iterator[str]:
    """The paths inside these folders that the command names. The folders may be too large to search."""
    for word in set(re.findall(r"[\w.@+-]+(?:/[\w.@+-]+)+", command)):
        if ".git" not in (path := Path(word)).parts and not folders.isdisjoint(map(str, path.parents)):
            yield str(path)


def _is_text(path: Path) -> bool:
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return b"\0" not in file.read(8192)
