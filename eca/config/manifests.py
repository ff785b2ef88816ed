"""Finding harness manifests, and applying each one to its parent."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from eca.config.documents import entries, normalise_spaces, read_text
from eca.config.harness import SHIPPED, Harness, Lineage, default_harness, leaves, resolve
from eca.core.errors import UsageError, describe_errors, suggest
from eca.core.files import expand_home
from eca.core.home import Home

_SUFFIXES = (".yaml", ".yml")


@dataclass(frozen=True)
class Manifest:
    harness: Harness
    parent: Harness | None = None
    # The hashes that were written into the file when the harness was derived. None if it was not derived.
    genes_hash: str | None = None
    parent_hash: str | None = None

    @property
    def drift(self) -> str:
        """Why the harness has changed since it was derived, or "" if it has not changed."""
        if self.genes_hash in (None, self.harness.genes_hash):
            return ""
        is_inherited = self.parent_hash not in (None, self.harness.parent_hash)
        return f"its parent {self.harness.parent} has changed" if is_inherited else "it was edited in place"


class Manifests:
    def __init__(self, home: Home, project: Path) -> None:
        self.is_trusted = home.project(project).trusted
        # The first folder that has a name wins, so that a shipped harness's name means the same everywhere.
        self.folders = {"shipped": SHIPPED, "project": project / ".eca" / "harnesses", "user": home.path / "harnesses"}

    def paths(self) -> dict[str, Path]:
        """The path of each available manifest, by its name in lower case."""
        found: dict[str, Path] = {}
        for scope, folder in self.folders.items():
            for path in entries(folder) if scope != "project" or self.is_trusted else ():
                if path.suffix.lower() in _SUFFIXES:
                    found.setdefault(path.stem.lower(), path)
        return found

    def load(self, name: str) -> Harness:
        """Load a harness by its name, or by the path of its file."""
        return self.read(self.find(name)).harness

    def find(self, name: str, near: Path = Path()) -> Path:
        """The manifest with this name, or else the file at this path relative to `near`."""
        paths, file = self.paths(), near / expand_home(name)
        if path := paths.get(name.strip().lower()):
            return path
        if file.is_file():
            return file
        hint = suggest(name, paths)
        if not self.is_trusted and entries(self.folders["project"]):
            hint += " To use the project's harnesses, run `eca trust`."
        raise UsageError(f"There is no harness or file {name!r}.{hint} `eca harness list` shows them.")

    def read(self, path: Path, descendants: tuple[Path, ...] = ()) -> Manifest:
        """Read a manifest and its ancestors. `descendants` are the files that led here, for detecting a cycle."""
        if path == SHIPPED / "default.yaml":
            return Manifest(default_harness())
        if path.resolve() in descendants:
            raise UsageError(f"The harness {path} is its own ancestor. Correct its `parent`.")
        values = _read_yaml(path)
        hashes = [
            None if (each := values.pop(key, None)) is None else str(each) for key in ("genes_hash", "parent_hash")
        ]
        parent_path = self.find(str(values.pop("parent", "default")), path.parent)
        parent = self.read(parent_path, (*descendants, path.resolve())).harness
        return Manifest(apply_overrides(parent, {"id": path.stem} | values, f"the harness {path}"), parent, *hashes)


def apply_overrides(parent: Harness, values: Mapping[str, Any], source: str) -> Harness:
    """Build a harness by applying `values` to `parent`. Errors name `source` as the thing to correct."""
    try:
        harness = resolve({**values, "parent": parent.id, "parent_hash": parent.genes_hash}, parent)
    except ValidationError as error:
        keys = [key for key, _ in leaves(parent.genes)]
        known = [*Lineage.model_fields, *parent.genes, *keys, *(key.rpartition(".")[0] for key in keys)]
        raise UsageError(f"Correct {source}: {describe_errors(error, known)}") from None
    # The schema does not check this, because a stored harness must load even if one of its notes no longer exists.
    for name in harness.prompt.notes.keys() - parent.prompt.notes:
        raise UsageError(f"Correct {source}: there is no note `{name}`.{suggest(name, parent.prompt.notes)}")
    return harness


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Refuse a repeated key. YAML would keep the last, and silently drop the settings under the first."""
        keys = [str(key.value).lower() for key, _ in node.value]
        if repeated := next((key for key in keys if keys.count(key) > 1), None):
            raise yaml.YAMLError(f"`{repeated}` is given twice. Merge the two into one.")
        return super().construct_mapping(node, deep)


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        values = yaml.load(normalise_spaces(read_text(path)), _Loader) or {}
    except yaml.YAMLError as error:
        raise UsageError(f"The harness {path} is not valid YAML: {error}") from None
    if not isinstance(values, dict):
        raise UsageError(f"The harness {path} must be a YAML mapping, such as `control: {{max_steps: 100}}`.")
    return _without_empty_keys(values)


def _without_empty_keys(values: Mapping[Any, Any]) -> dict[str, Any]:
    """Put the keys in lower case, and drop those with no value, as when the lines under one are commented out."""
    kept = {str(key).lower(): value for key, value in values.items() if value is not None}
    return {key: _without_empty_keys(value) if isinstance(value, dict) else value for key, value in kept.items()}
