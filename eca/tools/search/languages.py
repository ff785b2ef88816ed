"""The languages in `languages.yaml`. A grammar is loaded when the first file needs it."""

import pkgutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import tree_sitter
import yaml
from pydantic import BaseModel, ConfigDict

from eca.tools.context import ToolError


class Language(BaseModel):
    """One entry of `languages.yaml`: a tree-sitter grammar, and the patterns for each kind of code."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    name: str
    grammar: str = ""
    suffixes: list[str] = []
    aliases: list[str] = []
    extends: str = ""
    kinds: dict[str, str]

    def patterns(self, kind: str) -> list[str]:
        inherited = _table()[self.extends].patterns(kind) if self.extends else []
        return inherited + self.kinds.get(kind, "").splitlines()

    def parse(self, data: bytes) -> tree_sitter.Node:
        return tree_sitter.Parser(_grammar(self.grammar)).parse(data).root_node

    def query(self, kind: str) -> tree_sitter.Query:
        """Return a query that captures each piece of code of this kind as @node."""
        return _query(self.name, kind)


def languages(name: str = "") -> list[Language]:
    """Return the languages that have this name, alias or suffix. With no name, return all of them."""
    known = [each for each in _table().values() if each.grammar]
    key = name.strip().lower().removeprefix(".")
    named = [each for each in known if key in ("", each.name, *each.aliases, *each.suffixes)]
    if not named:
        raise ToolError(f"`lang` is one of {', '.join(each.name for each in known)}. For other files, use `grep`.")
    return named


def language_of(file: str, among: Sequence[Language]) -> Language | None:
    return next((each for each in among if file.rpartition(".")[2] in each.suffixes), None)


@cache
def _table() -> dict[str, Language]:
    rows = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    return {name: Language(name=name, **row) for name, row in rows.items()}


@cache
def _grammar(function: str) -> tree_sitter.Language:
    return tree_sitter.Language(pkgutil.resolve_name(function)())


@cache
def _query(name: str, kind: str) -> tree_sitter.Query:
    language = _table()[name]
    patterns = (each if "@node" in each else f"{each} @node" for each in language.patterns(kind))
    return tree_sitter.Query(_grammar(language.grammar), "\n".join(patterns))
