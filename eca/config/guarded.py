"""Guarded files, which control what runs or where requests go.

Writing to a guarded file needs approval, and the sandbox makes it read-only.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path

from eca.core.files import expand_home
from eca.core.folders import walk_folders
from eca.core.git import Setting, configuration, git_path, repository_root

GUARDED_NAMES = frozenset({".git", ".eca", ".ecaignore", ".mcp.json", ".agents", ".claude"})
_IN_STATE_FOLDER = ("config.toml", ".mcp.json", "hooks.json", "agents", "commands", "harnesses", "skills", "workflows")
_FILES_WITH_COMMANDS = (".mcp.json", ".eca/hooks.json", ".claude/settings.json", ".claude/settings.local.json")
# Hook managers install git hooks that run whatever these files list.
_HOOK_MANAGER_FILES = (".husky", ".pre-commit-config.yaml", "lefthook.yml")
_MAX_FOLDERS_SEARCHED = 50


class GuardedFiles:
    """Finds the guarded files of a workspace that cannot be recognised by `GUARDED_NAMES` alone."""

    def __init__(self, workspace: Path, home: Path, near: Path | None = None) -> None:
        """If the workspace holds several repositories, the one that contains `near` is used."""
        self._workspace, self._home = workspace, home
        self._root = repository_root(near or workspace) or workspace

    @cached_property
    def paths(self) -> dict[Path, str]:
        """The real path of each guarded file or folder in the workspace, with a description. It need not exist."""
        kinds = {
            "a script that a configured command runs": self._scripts(),
            "a folder on your PATH": self._program_folders(),
            "part of git's configuration": self._git_files(),
            "where git's hooks are set": self._hook_files(),
            "a settings file, or the target of a link to one": self._settings(),
        }
        real = {Path(os.path.realpath(path)): kind for kind, paths in kinds.items() for path in paths}
        return {path: kind for path, kind in real.items() if self._workspace in path.parents}

    @cached_property
    def hooks(self) -> Path | None:
        """The folder of git's hooks, or None outside a repository."""
        return git_path(self._root, "--git-path", "hooks")

    @cached_property
    def includes(self) -> list[Path]:
        """The files that git's configuration includes, even under a condition that is currently false."""
        lines = (each for each in self._configuration if re.fullmatch(r"include(if\..*)?\.path", each.key))
        return [self._root / each.file.parent / expand_home(each.value) for each in lines]

    @cached_property
    def _configuration(self) -> list[Setting]:
        return configuration(self._root)

    def _settings(self) -> Iterator[Path]:
        folders = (self._workspace, *self._workspace.parents, Path.home())
        named = [folder / name for folder in folders for name in GUARDED_NAMES]
        for path in filter(os.path.lexists, [*named, *(self._home / name for name in _IN_STATE_FOLDER)]):
            yield path
            if path.name != ".git":
                listings = islice(
                    walk_folders(str(path), lambda each: not each.endswith("/.git")), _MAX_FOLDERS_SEARCHED
                )
                yield from (Path(each.path, name) for each in listings for name in each.links)

    def _git_files(self) -> Iterator[Path]:
        yield from {self._root / each.file for each in self._configuration if each.scope != "command"}
        yield from self.includes
        if (self._root / ".git").is_file() and (folder := git_path(self._root, "--git-common-dir")):
            yield folder

    def _hook_files(self) -> Iterator[Path]:
        if self.hooks:
            installed = [path for path in self.hooks.glob("*") if path.suffix != ".sample"]
            yield from (self.hooks, *filter(Path.is_symlink, installed))
            yield from (self._root / name for name in _HOOK_MANAGER_FILES if installed)

    def _program_folders(self) -> Iterator[Path]:
        return filter(os.path.isdir, (self._workspace / folder for folder in os.get_exec_path()))

    def _scripts(self) -> Iterator[Path]:
        for setting in self._configuration:
            yield from _files_named(setting.value, self._root)
        for file in (
            self._home / ".mcp.json",
            self._home / "hooks.json",
            *(self._workspace / name for name in _FILES_WITH_COMMANDS),
        ):
            for command in _commands(file):
                yield from _files_named(command, self._workspace)


def _commands(file: Path) -> list[str]:
    """Each `command` in a JSON file, with its `args`."""
    found: list[str] = []

    def collect(entry: dict[str, object]) -> None:
        if "command" in entry:
            found.append(f"{entry['command']} {entry.get('args')}")

    with suppress(OSError, ValueError, RecursionError):
        json.loads(file.read_bytes() if file.is_file() else b"", object_hook=collect)
    return found


def _files_named(command: str, folder: Path) -> Iterator[Path]:
    """The files that a command names, as a path or as a module after `-m`."""
    words = re.findall(r"[\w./@+-]+", re.sub(r"""\$\{?\w+\}?["']?/""", "./", command))
    modules = [f"{name.replace('.', '/')}.py" for option, name in pairwise(words) if option == "-m"]
    return filter(os.path.isfile, (folder / word for word in words + modules if "." in word or "/" in word))
