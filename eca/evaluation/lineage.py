"""Deriving one harness from another, and telling how they differ."""

import re
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, JsonValue

from eca.config.documents import read_text
from eca.config.harness import Harness, leaves, overlay
from eca.config.manifests import Manifests, over
from eca.core.errors import UsageError
from eca.evaluation.results import Results
from eca.tools.catalogue import Toolbox


class Member(BaseModel):
    name: str
    scope: str
    path: str
    parent: str | None = None
    mutation: str = ""
    genes_hash: str = ""
    warning: str = ""


class GeneChange(BaseModel):
    key: str
    before: JsonValue
    after: JsonValue


def family(manifests: Manifests, recorded: Sequence[Results]) -> list[Member]:
    members = []
    for name, path in manifests.paths().items():
        scope = next(scope for scope, folder in manifests.folders.items() if path.parent == folder)
        members.append(member := Member(name=name, scope=scope, path=str(path)))
        try:
            manifest = manifests.read(path)
        except UsageError as error:
            member.warning = str(error)
            continue
        harness = manifest.harness
        member.parent, member.mutation, member.genes_hash = harness.parent, harness.mutation, harness.genes_hash
        measured = {each.harness.genes_hash for each in recorded if each.harness.id == harness.id}
        if drift := manifest.drift or (measured - {harness.genes_hash} and "it has changed since it was measured"):
            member.warning = f"{name} is not what it was: {drift}. Derive a new harness for each change."
    return members


def differences(before: Harness, after: Harness) -> list[GeneChange]:
    old = dict(leaves(before.genes))
    return [GeneChange(key=key, before=old[key], after=new) for key, new in leaves(after.genes) if new != old[key]]


def derive(
    manifests: Manifests, name: str, parent: str, settings: Sequence[str], mutation: str, reason: str, scope: str
) -> tuple[Path, list[GeneChange]]:
    """Write a manifest that holds only what it changes."""
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,63}", name):
        raise UsageError(f"{name!r} cannot name a harness. Use up to 64 letters, digits, dashes and underscores.")
    if scope == "project" and not manifests.is_trusted:
        raise UsageError("A project's harnesses are used only after `eca trust`. Run that first.")
    if taken := manifests.paths().get(name.lower()):
        raise UsageError(f"{taken} is there already. A change needs a new name, so that results stay comparable.")
    source = manifests.find(parent)
    base = manifests.read(source).harness
    changes: dict[str, Any] = reduce(overlay, (_setting(each, base) for each in settings), {})
    lineage = {"id": name, "mutation": mutation, "reason": reason}
    child = over(base, changes | lineage, "a --set")
    Toolbox(child)
    if not (changed := differences(base, child)):
        raise UsageError(f"That changes nothing in {base.id}. `eca harness show {parent}` gives its values.")
    found_as = parent if source in manifests.paths().values() and not Path(parent).suffix else str(source.resolve())
    hashes = {"parent_hash": base.genes_hash, "genes_hash": child.genes_hash}
    path = manifests.folders[scope] / f"{name}.yaml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(as_yaml({"id": name, "parent": found_as} | lineage | hashes | changes), encoding="utf-8")
    return path, changed


def as_yaml(manifest: dict[str, Any]) -> str:
    return yaml.dump(manifest, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


def _setting(text: str, base: Harness) -> dict[str, Any]:
    key, equals, typed = (each.strip() for each in text.partition("="))
    if not equals:
        raise UsageError(f"--set takes KEY=VALUE, as in control.max_steps=160, and got {text!r}.")
    value: Any = read_text(Path(typed[1:]).expanduser()) if typed.startswith("@") else typed
    if not isinstance(dict(leaves(base.genes)).get(key), str):  # a prompt is text, whatever YAML would make of it
        try:
            value = yaml.safe_load(value)
        except yaml.YAMLError as error:
            raise UsageError(f"The value of {key} is not valid YAML: {error}") from None
    nested: dict[str, Any] = reduce(lambda inner, name: {name: inner}, reversed(key.split(".")), value)
    return nested


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)
