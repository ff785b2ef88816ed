"""Finding harnesses' manifests, and resolving each over its parent."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from eca.config.documents import entries, plain_spaces, read_text
from eca.config.harness import SHIPPED, Harness, Lineage, default_harness, leaves, resolve
from eca.core.errors import UsageError, problems, suggest
from eca.core.home import Home

_SUFFIXES = (".yaml", ".yml")


@dataclass(frozen=True)
class Manifest:
    harness: Harness
    parent: Harness | None = None
    # As its file has them, if it was derived.
    genes_hash: str | None = None
    parent_hash: str | None = None

    @property
    def drift(self) -> str:
        """Why it is no longer what it was when it was derived, if it is not."""
        if self.genes_hash in (None, self.harness.genes_hash):
            return ""
        is_inherited = self.parent_hash not in (None, self.harness.parent_hash)
        return f"its parent {self.harness.parent} has changed" if is_inherited else "it was edited in place"


class Manifests:
    def __init__(self, home: Home, project: Path) -> None:
        self.is_trusted = home.project(project).trusted
        # The first of a name counts, so that a shipped name means the same everywhere.
        self.folders = {"shipped": SHIPPED, "project": project / ".eca" / "harnesses", "user": home.path / "harnesses"}

    def paths(self) -> dict[str, Path]:
        """By name, in lower case."""
        found: dict[str, Path] = {}
        for scope, folder in self.folders.items():
            for path in entries(folder) if scope != "project" or self.is_trusted else ():
                if path.suffix.lower() in _SUFFIXES:
                    found.setdefault(path.stem.lower(), path)
        return found

    def load(self, name: str) -> Harness:
        """By its name, or the path of its file."""
        return self.read(self.find(name)).harness

    def find(self, name: str, near: Path = Path()) -> Path:
        paths, file = self.paths(), near / Path(name).expanduser()
        if path := paths.get(name.strip().lower()):
            return path
        if file.is_file():
            return file
        hint = suggest(name, paths)
        if not self.is_trusted and entries(self.folders["project"]):
            hint += " The project's own need `eca trust`."
        raise UsageError(f"There is no harness or file {name!r}.{hint} `eca harness list` shows them.")

    def read(self, path: Path, heirs: tuple[Path, ...] = ()) -> Manifest:
        if path == SHIPPED / "default.yaml":
            return Manifest(default_harness())
        if path.resolve() in heirs:
            raise UsageError(f"The harness {path} is its own ancestor. Correct its `parent`.")
        values = _values(path)
        hashes = [
            None if (each := values.pop(key, None)) is None else str(each) for key in ("genes_hash", "parent_hash")
        ]
        parent_path = self.find(str(values.pop("parent", "default")), path.parent)
        parent = self.read(parent_path, (*heirs, path.resolve())).harness
        return Manifest(over(parent, {"id": path.stem} | values, f"the harness {path}"), parent, *hashes)


def over(parent: Harness, values: Mapping[str, Any], source: str) -> Harness:
    try:
        harness = resolve({**values, "parent": parent.id, "parent_hash": parent.genes_hash}, parent)
    except ValidationError as error:
        keys = [key for key, _ in leaves(parent.genes)]
        known = [*Lineage.model_fields, *parent.genes, *keys, *(key.rpartition(".")[0] for key in keys)]
        raise UsageError(f"Correct {source}: {problems(error, known)}") from None
    # Not in the schema, by which a stored harness must open even if it has a note that has since been dropped.
    for name in harness.prompt.notes.keys() - parent.prompt.notes:
        raise UsageError(f"Correct {source}: there is no note `{name}`.{suggest(name, parent.prompt.notes)}")
    return harness


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """YAML would keep the last of two equal keys, and so run another harness than the one that was typed."""
        keys = [str(key.value).lower() for key, _ in node.value]
        if twice := next((key for key in keys if keys.count(key) > 1), None):
            raise yaml.YAMLError(f"`{twice}` is given twice. Put all of it under one.")
        return super().construct_mapping(node, deep)


def _values(path: Path) -> dict[str, Any]:
    try:
        values = yaml.load(plain_spaces(read_text(path)), _Loader) or {}
    except yaml.YAMLError as error:
        raise UsageError(f"The harness {path} is not valid YAML: {error}") from None
    if not isinstance(values, dict):
        raise UsageError(f"The harness {path} must be a YAML mapping, such as `control: {{max_steps: 100}}`.")
    return _given(values)


def _given(values: Mapping[Any, Any]) -> dict[str, Any]:
    """A key with nothing under it, as when its lines are commented out, changes nothing."""
    kept = {str(key).lower(): value for key, value in values.items() if value is not None}
    return {key: _given(value) if isinstance(value, dict) else value for key, value in kept.items()}
