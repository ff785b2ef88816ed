"""The context that every tool receives, and the error that a tool raises."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Protocol

from eca.config.harness import ToolsGene
from eca.core.files import expand_home
from eca.core.home import Home
from eca.core.records import NewFact
from eca.core.state import Todo
from eca.core.text import composed


class ToolError(Exception):
    """A tool call failed. The model gets the message as the call's result, so it should say what to do instead."""


class MemoryAccess(Protocol):
    """The part of the project's memory that the `recall` and `remember` tools use."""

    def recall(self, query: str, chars: int) -> str: ...

    def learn(self, content: str, key: str, refs: Sequence[str]) -> NewFact: ...


@dataclass(frozen=True)
class ToolContext:
    """What a tool may know about its thread."""

    workspace: Path
    limits: ToolsGene
    todos: Sequence[Todo] = ()
    seen: Callable[[str], str | None] = lambda name: None  # a file's digest when the model last read or wrote it
    output: Callable[[str], str | None] = lambda ref: None  # a record's full text, if the model may see it
    memory: MemoryAccess | None = None
    home: Home = field(default_factory=Home)
    project: Path = Path()  # the folder whose agents and skills apply
    to_own_path: Callable[[Path], Path] = lambda path: path  # for a child, leads from the original project to its copy

    def resolve(self, path: str) -> Path:
        """Return the real path, with every link followed. Permissions are checked against this path."""
        if "\0" in path:
            raise ToolError("A path cannot hold a NUL character.")
        parts = expand_home(path).parts
        written = self.to_own_path(Path(os.path.normpath(path))) if path.startswith("/") else None
        parts = written.parts if written and written != Path(os.path.normpath(path)) else parts
        return self.to_own_path(Path(os.path.realpath(reduce(_child, parts, self.workspace))))

    def name(self, path: Path) -> str:
        """Return a real path as it is shown and recorded: relative if it is inside the workspace."""
        return str(path.relative_to(self.workspace) if path.is_relative_to(self.workspace) else path)


def _child(folder: Path, name: str) -> Path:
    """Return the folder's entry with this name or, failing that, one whose name differs only in its Unicode form."""
    if not name.isascii() and not os.path.lexists(folder / name):
        with suppress(OSError):
            return next((each for each in folder.iterdir() if composed(each.name) == composed(name)), folder / name)
    return folder / name
