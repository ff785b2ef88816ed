"""What a tool may know about its thread."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Protocol

from eca.config.harness import ToolsGene
from eca.core.home import Home
from eca.core.records import NewFact
from eca.core.state import Todo
from eca.core.text import composed


class ToolError(Exception):
    """A call failed. The message goes to the model as its result, so it says what to do instead."""


class MemoryAccess(Protocol):
    def recall(self, query: str, chars: int) -> str: ...

    def learn(self, content: str, key: str, refs: Sequence[str]) -> NewFact: ...


@dataclass(frozen=True)
class ToolContext:
    workspace: Path
    limits: ToolsGene
    todos: Sequence[Todo] = ()
    seen: Callable[[str], str | None] = lambda name: None  # a file's digest when the model last read or wrote it
    output: Callable[[str], str | None] = lambda ref: None  # the whole text of a record that it may see
    memory: MemoryAccess | None = None
    home: Home = field(default_factory=Home)
    project: Path = Path()  # whose agents and skills apply

    def resolve(self, path: str) -> Path:
        """The real path, with every link followed. Permission is judged on this."""
        if "\0" in path:
            raise ToolError("A path cannot hold a NUL character.")
        parts = Path(os.path.expanduser(path)).parts  # noqa: PTH111 - keeps an unknown ~name
        return Path(os.path.realpath(reduce(_child, parts, self.workspace)))

    def name(self, path: Path) -> str:
        """How a real path is shown and recorded: relative if it is inside the workspace."""
        return str(path.relative_to(self.workspace) if path.is_relative_to(self.workspace) else path)


def _child(folder: Path, name: str) -> Path:
    """The folder's entry of that name or, if there is none, one whose name differs only in its Unicode form."""
    if not name.isascii() and not os.path.lexists(folder / name):
        with suppress(OSError):
            return next((each for each in folder.iterdir() if composed(each.name) == composed(name)), folder / name)
    return folder / name
