"""The copy of the project on which a proof runs the tests."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from eca.core.files import changed_at, is_behind_link
from eca.core.home import Home
from eca.core.locks import Busy, holding
from eca.proof.changes import ChangeSet, Content, Side
from eca.workspace.copies.copy import Copy, existing_places, place_for
from eca.workspace.copies.files import CannotCopy, Survey, remove_tree
from eca.workspace.copies.paths import with_path_replaced

_KIND = "baselines"
_NOT_BUILD_OUTPUT = {"node_modules", "coverage", "htmlcov", "log", "logs", "tmp"}
_COMPILED_IN_PLACE = (".so", ".pyd", ".node", ".class")
_MAX_FILES_IN_FOLDER = 5_000


@dataclass
class Baseline:
    """The copy is made when it is first needed. A copy that a killed process made for the same `key` is used again."""

    home: Home
    workspace: Path
    name: str
    key: str
    changes: ChangeSet
    within: Copy | None = None  # the copy that holds the workspace, for a child thread
    is_contained: bool = True  # what commands write outside the copy does not last
    _copy: Copy | None = None
    _lock: ExitStack = field(default_factory=ExitStack)

    @property
    def copy(self) -> Copy:
        """Raises `CannotCopy`."""
        if self._copy is None:
            folder = place_for(_KIND, self.name, self.workspace, self.home)
            self._lock.enter_context(holding(_lock_file(self.home, self.name), busy="`eca gc` is running.", timeout=60))
            found, paths = Copy.find(folder), [edit.path for edit in self.changes.edits]
            key = f"{self.key} {self.workspace}"
            is_ours = found and found.key == key
            self._copy = (
                found
                if found and is_ours
                else Copy.make(folder, self.workspace, self.home, key, paths, within=self.within)
            )
        return self._copy

    @property
    def seen_workspace(self) -> Path:
        """The path of the workspace, as a command in the copy sees it."""
        return self.copy.original_workspace if self.copy.is_mounted else self.copy.workspace

    def switch_to(self, side: Side) -> None:
        files = sorted(side.files.items(), key=lambda item: item[1] is not None)
        try:
            for name, content in files:
                _put(self.copy.workspace, name, content)
        except OSError as error:
            raise CannotCopy(str(error)) from None

    def command(self, script: str, environment: Mapping[str, str], writable: Sequence[Path]) -> tuple[list[str], str]:
        """The words to put before the shell, and the script for it to run. Start them in the copy's workspace."""
        copy = self.copy
        prefix = copy.command_prefix(environment, contained=self.is_contained, writable=writable)
        return prefix, script if copy.is_mounted else with_path_replaced(script, copy.original, copy.root)

    def close(self) -> None:
        """Let `eca gc` remove the copy."""
        self._lock.close()

    def remove(self) -> None:
        self.close()
        remove_baselines(self.home, self.name)
        _lock_file(self.home, self.name).unlink(missing_ok=True)


def remove_baselines(home: Home, name: str | None = None) -> None:
    """Remove the copy of this name, or all of them, except those that are in use."""
    for folder in existing_places(_KIND, home, name or "*"):
        with suppress(Busy), holding(_lock_file(home, folder.name), busy="", timeout=0):
            remove_tree(folder)


def has_new_build_output(workspace: Path, since: int, within: Copy | None = None) -> bool:
    """Whether ignored build output has changed since a time, in ns. A baseline would use it, and so not be one."""
    folders = (workspace / name for name in Survey.of(workspace).ignored_folders)
    outputs = [each for each in folders if not (each.name.startswith(".") or each.name in _NOT_BUILD_OUTPUT)]
    # A tool that marks its folder as a cache, as cargo does, rebuilds what is out of date.
    built = [each for each in outputs if not any((each / name).exists() for name in ("CACHEDIR.TAG", "pyvenv.cfg"))]
    if within:  # what a child's commands wrote to an overlaid folder is kept apart from that folder
        built += [within.layers_of(each.relative_to(within.root)) / "upper" for each in built]
    in_place = (
        file for file in islice(_files_in(workspace), 20 * _MAX_FILES_IN_FOLDER) if file.endswith(_COMPILED_IN_PLACE)
    )
    files = [*in_place, *(file for each in built for file in islice(_files_in(each), _MAX_FILES_IN_FOLDER))]
    return any(changed_at(file) >= since for file in files)


def _files_in(root: Path) -> Iterator[str]:
    for folder, folders, files in os.walk(root):
        skipped = {"__pycache__", "node_modules", "site-packages"}
        folders[:] = (
            [] if "CACHEDIR.TAG" in files else [each for each in folders if each[0] != "." and each not in skipped]
        )
        yield from (f"{folder}/{name}" for name in files)


def _lock_file(home: Home, name: str) -> Path:
    return home.lock(f"{name}.baseline")


def _put(root: Path, name: str, content: Content | None) -> None:
    """Write a file anew, with a new time, or `make` and `cargo` would use what they built on another side."""
    path = root / name
    if is_behind_link(path):
        if content is None:
            return
        raise CannotCopy(f"a folder above {name} is a link")
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()
    # Python's own test for stale bytecode sees no change of the same size within one second.
    for compiled in list((path.parent / "__pycache__").glob("*.pyc")) if path.suffix == ".py" else ():
        if compiled.name.startswith(f"{path.stem}."):
            compiled.unlink()
    if content is None:
        _remove_empty_folders(root, path.parent)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if content.is_link:
        path.symlink_to(os.fsdecode(content.data))
    else:
        path.write_bytes(content.data)
        path.chmod(content.mode)


def _remove_empty_folders(root: Path, folder: Path) -> None:
    """Python would import an empty folder as a package."""
    while folder != root and folder.is_dir() and {each.name for each in folder.iterdir()} <= {"__pycache__"}:
        shutil.rmtree(folder)
        folder = folder.parent
