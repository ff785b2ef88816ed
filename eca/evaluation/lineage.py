"""Derives one harness from another, and finds the differences between two harnesses."""

import re
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, JsonValue

from eca.config.documents import read_text
from eca.config.harness import Harness, leaves, overlay
from eca.config.manifests import Manifests, apply_overrides
from eca.core.errors import UsageError
from eca.core.files import expand_home
from eca.evaluation.results import Results
from eca.tools.catalogue import Toolbox


class HarnessEntry(BaseModel):
    """One harness, as `eca harness list` and `eca harness tree` show it."""

    name: str
    scope: str
    path: str
    parent: str | None = None
    mutation: str = ""
    genes_hash: str = ""
    warning: str = ""


class GeneChange(BaseModel):
    """One setting that differs between two harnesses. `key` is its dotted path."""

    key: str
    before: JsonValue
    after: JsonValue


def list_harnesses(manifests: Manifests, recorded: Sequence[Results]) -> list[HarnessEntry]:
    """List every harness, with a warning on any that is unreadable or has changed since it was derived or measured."""
    harnesses = []
    for name, path in manifests.paths().items():
        scope = next(scope for scope, folder in manifests.folders.items() if path.parent == folder)
        harnesses.append(entry := HarnessEntry(name=name, scope=scope, path=str(path)))
        try:
            manifest = manifests.read(path)
        except UsageError as error:
            entry.warning = str(error)
            continue
        harness = manifest.harness
        entry.parent, entry.mutation, entry.genes_hash = harness.parent, harness.mutation, harness.genes_hash
        measured = {each.harness.genes_hash for each in recorded if each.harness.id == harness.id}
        if drift := manifest.drift or (measured - {harness.genes_hash} and "it has changed since it was measured"):
            entry.warning = (
                f"{name} no longer matches its recorded hash: {drift}. Derive a new harness for each change."
            )
    return harnesses


def differences(before: Harness, after: Harness) -> list[GeneChange]:
    old = dict(leaves(before.genes))
    return [GeneChange(key=key, before=old[key], after=new) for key, new in leaves(after.genes) if new != old[key]]


def derive(
    manifests: Manifests, name: str, parent: str, settings: Sequence[str], mutation: str, reason: str, scope: str
) -> tuple[Path, list[GeneChange]]:
    """Write the manifest of a new harness that holds only its changes from `parent`.

    `settings` are the KEY=VALUE texts of `--set`. Returns the manifest's path and the changes.
    """
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,63}", name):
        raise UsageError(f"{name!r} cannot name a harness. Use up to 64 letters, digits, dashes and underscores.")
    if scope == "project" and not manifests.is_trusted:
        raise UsageError("A project's harnesses are used only after `eca trust`. Run that first.")
    if existing := manifests.paths().get(name.lower()):
        raise UsageError(f"{existing} already exists. Give the change a new name, so that results stay comparable.")
    source = manifests.find(parent)
    base = manifests.read(source).harness
    changes: dict[str, Any] = reduce(overlay, (_parse_setting(each, base) for each in settings), {})
    lineage = {"id": name, "mutation": mutation, "reason": reason}
    child = apply_overrides(base, changes | lineage, "a --set")
    Toolbox(child)  # raises if the harness names an unknown tool
    if not (changed := differences(base, child)):
        raise UsageError(f"--set changes nothing in {base.id}. `eca harness show {parent}` prints its current values.")
    parent_ref = parent if source in manifests.paths().values() and not Path(parent).suffix else str(source.resolve())
    hashes = {"parent_hash": base.genes_hash, "genes_hash": child.genes_hash}
    path = manifests.folders[scope] / f"{name}.yaml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(as_yaml({"id": name, "parent": parent_ref} | lineage | hashes | changes), encoding="utf-8")
    return path, changed


def as_yaml(manifest: dict[str, Any]) -> str:
    """Format a manifest as YAML, with multi-line text in block style."""
    return yaml.dump(manifest, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


def _parse_setting(text: str, base: Harness) -> dict[str, Any]:
    """Parse the KEY=VALUE of one `--set` into a nested dict. A value of @FILE is read from that file."""
    key, equals, raw = (each.strip() for each in text.partition("="))
    if not equals:
        raise UsageError(f"--set takes KEY=VALUE, as in control.max_steps=160, but got {text!r}.")
    value: Any = read_text(expand_home(raw[1:])) if raw.startswith("@") else raw
    if not isinstance(dict(leaves(base.genes)).get(key), str):  # text, such as a prompt, is not parsed as YAML
        try:
            value = yaml.safe_load(value)
        except yaml.YAMLError as error:
            raise UsageError(f"The value of {key} is not valid YAML: {error}") from None
    nested: dict[str, Any] = reduce(lambda inner, name: {name: inner}, reversed(key.split(".")), value)
    return nested


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)
