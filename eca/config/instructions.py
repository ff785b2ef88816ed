"""Finding instruction files, such as AGENTS.md. They need no trust, because they can only instruct the model."""

import filecmp
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from eca.config.documents import find_entry, markdown_files, read_document
from eca.config.privacy import Privacy, files_with_the_key
from eca.config.tool_rules import ToolRule
from eca.config.trust import Trust
from eca.core.files import expand_home
from eca.core.git import folders_from_root
from eca.core.home import Home
from eca.core.text import decode, head_and_tail

_MAX_CHARS = 32_000  # of each file
_MAX_IMPORT_DEPTH = 4
_MAX_IMPORTS = 30
_CODE_OR_IMPORT = re.compile(
    r"^ *(```+|~~~+).*?(?:^ *\1|\Z)|`[^`\n]*`|(?<![^\s(])@((?:\\ |[^\s`])+)", re.DOTALL | re.MULTILINE
)


class Instruction(NamedTuple):
    name: str  # its path from the workspace
    title: str
    text: str

    def __str__(self) -> str:
        return f"{self.title}. Follow them.\n{head_and_tail(self.text.strip(), _MAX_CHARS)}"


class Instructions:
    """Reads each file once. `given` names the files that the model already has."""

    def __init__(self, home: Home, workspace: Path, project: Path, given: Iterable[str] = ()) -> None:
        self._home, self._workspace, self._project = home, workspace, project
        self._folders = folders_from_root(workspace)
        self._root = self._folders[0]
        self._privacy, self._given, self._imports = Privacy(workspace), set(given), 0

    def at_start(self) -> Iterator[Instruction]:
        """The user's own file, the repository's from its root down to the workspace, and the rules for all files."""
        if own := find_entry(self._home.path, "AGENTS.md"):
            yield from self._read(own, "The user's instructions for every project", within=Path("/"))
        for folder in self._folders:
            yield from self._in_folder(folder, "The project's instructions")
        yield from self._rules(None)

    def for_paths(self, paths: Iterable[Path]) -> Iterator[Instruction]:
        """The files of the subfolders that hold these paths, and the rules that name the paths."""
        inside = [
            path for path in paths if self._workspace in path.parents and not self._privacy.is_in_package(f"{path}/")
        ]
        folders = {each for path in inside for each in (path, *path.parents) if self._workspace in each.parents}
        for folder in sorted(folders):
            yield from self._in_folder(folder, f"The instructions for work in {folder.relative_to(self._workspace)}/")
        if inside:
            yield from self._rules(inside)

    def _in_folder(self, folder: Path, title: str) -> Iterator[Instruction]:
        agents, claude = find_entry(folder, "AGENTS.md"), find_entry(folder, "CLAUDE.md")
        is_copy = agents and claude and filecmp.cmp(agents, claude)
        paths = (agents, None if is_copy else claude, folder / ".claude/CLAUDE.md", folder / "CLAUDE.local.md")
        for path in filter(None, paths):
            yield from self._read(path, f"{title}, from {self._name(path)}", self._root)

    def _rules(self, paths: list[Path] | None) -> Iterator[Instruction]:
        if not (self._project / ".claude/rules").is_dir():
            return
        folders = Trust(self._home, self._project).folders(".claude/rules")
        for file in (each for folder in folders for each in markdown_files(folder)):
            fields, body = read_document(file)
            globs = [ToolRule("", "", each) for each in _globs(fields.get("paths", []))]
            if paths is None:
                is_due = not globs
            else:
                is_due = any(glob.matches_path(path, self._workspace) for glob in globs for path in paths)
            if is_due and self._is_new(name := str(file.relative_to(self._project))):
                yield Instruction(name, f"The project's rules, from {name}", body)

    def _read(self, path: Path, title: str, within: Path, depth: int = 0) -> Iterator[Instruction]:
        """Yield a file and its imports. Private files are left out, since a cloned repository could point to one."""
        real = Path(os.path.realpath(path))
        if not (os.path.isfile(real) and real.is_relative_to(within)) or self._is_private(real, is_imported=depth > 0):  # noqa: PTH113
            return
        if self._is_new(name := self._name(real)):
            text = decode(real.read_bytes(), real)
            yield Instruction(name, title, text)
            for imported in _imports(text, real.parent) if depth < _MAX_IMPORT_DEPTH else ():
                if self._imports < _MAX_IMPORTS:
                    self._imports += 1
                    heading = f"The instructions in {self._name(imported)}, which {path.name} imports"
                    yield from self._read(imported, heading, within, depth + 1)

    def _is_private(self, real: Path, *, is_imported: bool) -> bool:
        is_kept_back = (
            ".git" in real.parts
            or self._privacy.is_hidden(real)
            or str(real) in files_with_the_key(self._home.path, None)
        )
        return self._privacy.is_secret(real) or (is_imported and is_kept_back)

    def _is_new(self, name: str) -> bool:
        is_new = name not in self._given
        self._given.add(name)
        return is_new

    def _name(self, path: Path) -> str:
        return os.path.relpath(path, self._workspace)


def _imports(text: str, folder: Path) -> Iterator[Path]:
    """The text files that `@path` names outside code."""
    for found in _CODE_OR_IMPORT.finditer(text.replace("\0", " ")):
        if not found[2]:  # code
            continue
        word = found[2].replace("\\ ", " ")
        paths = (folder / expand_home(name) for name in (word, word.rstrip(".,;:!?)")))
        if (path := next(filter(os.path.isfile, paths), None)) and _is_text(path):
            yield path


def _is_text(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(1024)
    return b"\0" not in start or start.startswith((b"\xff\xfe", b"\xfe\xff"))  # reading UTF-16 gives a clear error


def _globs(value: object) -> Iterator[str]:
    """The patterns in a list or a line, with braces expanded."""
    entries = value if isinstance(value, list) else re.split(r",(?![^{]*\})", str(value))
    for entry in entries:
        glob = str(entry).strip()
        if braces := re.search(r"\{([^{}]*)\}", glob):
            yield from _globs([glob.replace(braces[0], each, 1) for each in braces[1].split(",")][:20])
        elif glob:
            yield glob
