"""Measuring, copying and removing folder trees."""

import os
import shutil
import subprocess
import sys
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from eca.core.errors import EcaError
from eca.core.ignore import Rules
from eca.core.text import one_line

MAX_BYTES = 10 * 2**30
MAX_FILES = 500_000
_SPARE_BYTES = 200 * 2**20
# Both clone a file where the file system can, and keep links and times. Neither makes hard links to the original.
_CP = ("cp", "-cRp") if sys.platform == "darwin" else ("cp", "-RP", "--preserve=mode,timestamps", "--reflink=auto")


class CannotCopy(EcaError):
    """The message says why, and can follow a colon."""


@dataclass
class Survey:
    """What a folder holds. Paths are relative to it."""

    repositories: list[Path] = field(default_factory=list)  # the folders that have a `.git`, outermost first
    ignored_folders: list[Path] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)  # of the files outside those

    @classmethod
    def of(cls, root: Path, excluded: Collection[Path] = ()) -> "Survey":
        survey, pending = cls(), [(root, Rules.above(root))]
        while pending and len(survey.sizes) <= MAX_FILES:
            folder, rules = pending.pop()
            rules = rules.adding(folder)
            for entry in _entries(folder):
                if entry.name == ".git":
                    survey.repositories.append(folder.relative_to(root))
                elif not entry.is_dir(follow_symlinks=False):
                    survey.sizes.append(_size(entry))
                elif (path := Path(entry.path)) in excluded:
                    continue
                elif entry.name != "__pycache__" and rules.ignore(entry.path, is_folder=True):
                    survey.ignored_folders.append(path.relative_to(root))
                else:
                    pending.append((path, rules))
        return survey


def sizes_in(paths: Iterable[Path]) -> list[int]:
    """The size of each file in these folders. It stops once there are more files than a copy may have."""

    def walk(folder: Path | str) -> Iterator[int]:
        for entry in _entries(folder):
            yield from walk(entry.path) if entry.is_dir(follow_symlinks=False) else [_size(entry)]

    return list(islice((size for path in paths for size in walk(path)), MAX_FILES + 1))


def require_room(sizes: Collection[int], destination: Path, copies: int = 1) -> None:
    """Raise `CannotCopy` unless files of these sizes are within the limits, and that many copies fit on the disk."""
    if len(sizes) > MAX_FILES or sum(sizes) > MAX_BYTES:
        raise CannotCopy(f"a copy may hold at most {MAX_FILES:,} files and {MAX_BYTES // 2**30} GB")
    existing = next(each for each in (destination, *destination.parents) if each.exists())
    needed = copies * sum(max(size, 4096) for size in sizes) + _SPARE_BYTES
    if shutil.disk_usage(existing).free < needed:
        raise CannotCopy(f"the disk of {existing} has less than the {needed // 2**20:,} MB that copying needs")


def copy_into(sources: Iterable[Path], folder: Path) -> None:
    """Copy files and whole folders into `folder`. What cannot be read, or vanishes meanwhile, is left out."""
    folder.mkdir(parents=True, exist_ok=True)
    names = iter(sources)
    while batch := list(islice(names, 500)):
        environment = os.environ | {"LC_ALL": "C"}
        done = subprocess.run([*_CP, *batch, folder], stdin=subprocess.DEVNULL, capture_output=True, env=environment)
        for error in done.stderr.decode(errors="replace").splitlines():
            if not error.endswith(("Permission denied", "No such file or directory", "(not copied).")):
                raise CannotCopy(one_line(error, 300))


def copy_except(source: Path, target: Path, skipped: Collection[Path]) -> None:
    """Copy a folder's content, apart from the `skipped` paths inside it."""
    holders = {parent for path in skipped for parent in path.parents}
    pending = [source]
    while pending:
        folder = pending.pop()
        paths = [path for entry in _entries(folder) if (path := Path(entry.path)) not in skipped]
        pending += (path for path in paths if path in holders)
        copy_into((path for path in paths if path not in holders), target / folder.relative_to(source))


def remove_tree(folder: Path) -> None:
    """Remove a folder with all that it holds, including read-only folders. A missing folder is fine."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        subprocess.run(["chmod", "-R", "u+rwX", folder], capture_output=True)
        shutil.rmtree(folder, ignore_errors=True)


def _entries(folder: Path | str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def _size(entry: os.DirEntry[str]) -> int:
    try:
        return entry.stat(follow_symlinks=False).st_size
    except OSError:
        return 0
