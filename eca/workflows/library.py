"""Finding workflows by name: in the project, then in the state folder, then among the built-in ones."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from eca.config.documents import entries
from eca.config.trust import WORKFLOWS, Trust
from eca.core.errors import UsageError, suggest
from eca.core.files import expand_home, is_own_output
from eca.core.home import Home

BUILT_IN = Path(__file__).with_name("builtin")
_SUFFIXES = (".yaml", ".yml", ".json")

Scope = Literal["project", "user", "built-in"]


class WorkflowFile(NamedTuple):
    name: str
    scope: Scope
    path: Path
    is_trusted: bool


class Library:
    def __init__(self, home: Home, project: Path) -> None:
        self._home, self._project, self._trust = home, project, Trust(home, project)

    def files(self) -> Iterator[WorkflowFile]:
        """Every workflow, in the order in which a name is looked up."""
        folders: dict[Scope, Path] = {
            "project": self._project / WORKFLOWS,
            "user": self._home.path / "workflows",
            "built-in": BUILT_IN,
        }
        for scope, folder in folders.items():
            is_trusted = scope != "project" or self._trust.covers(WORKFLOWS)
            paths = (path for path in entries(folder) if path.suffix.lower() in _SUFFIXES and path.name[0] != ".")
            yield from (WorkflowFile(path.stem.lower(), scope, path, is_trusted) for path in paths)

    def find(self, name: str, *, to_run: bool = True) -> Path:
        """The workflow with this name, or else the file at this path. Only a workflow that is to run needs trust."""
        # The shell has just emptied the file in `eca workflow show fix-bug > .eca/workflows/fix-bug.yaml`.
        found = [each for each in self.files() if each.name == name.strip().lower() and not is_own_output(each.path)]
        if found and found[0].path.is_file() and not found[0].path.stat().st_size:
            raise UsageError(f"{found[0].path} is empty. Write a workflow there, or remove it.")
        usable = [each for each in found if each.is_trusted or not to_run]
        # Someone who trusts the project expects its own process, so another one of that name must not run instead.
        if found != usable and (self._trust.is_trusted or not usable):
            raise UsageError(
                f"{found[0].path} can run commands, and you have not trusted the project's workflows as they are now. "
                "Read them, and then run `eca trust`."
            )
        if usable:
            return usable[0].path
        if (path := expand_home(name)).is_file():
            return path
        hint = suggest(Path(name).stem, (each.name for each in self.files()))
        raise UsageError(f"There is no workflow or file {name!r}.{hint} `eca workflow list` shows them.")
