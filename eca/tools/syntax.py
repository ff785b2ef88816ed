"""Warns the model at once when its change has broken a file's syntax."""

import ast
import json
import sys
import tomllib
import warnings
from collections.abc import Callable

from tree_sitter import Node

from eca.tools.proposals import Rewrite
from eca.tools.search.languages import language_of, languages

_MAX_BYTES = 2**20


def syntax_warning(rewrite: Rewrite) -> str:
    """Return a warning if the change introduces a syntax error, or else "".

    A file that did not parse before the change gets no warning.
    """
    name, before = rewrite.name, rewrite.before
    if max(len(before or b""), len(rewrite.after)) > _MAX_BYTES or not (error := _first_error(name, rewrite.after)):
        return ""
    return "" if before and _first_error(name, before) else f"Warning: {name} now has a syntax error: {error}"


def _first_error(name: str, data: bytes) -> str:
    if parse := _STRICT_PARSERS.get(name.rpartition(".")[2]):
        try:
            parse(data)
        except SyntaxError as error:
            return f"line {error.lineno}: {error.msg} (as Python {sys.version_info[0]}.{sys.version_info[1]} reads it)"
        except (ValueError, RecursionError, MemoryError) as error:
            return str(error)
    elif (language := language_of(name, languages())) and (root := language.parse(data)).has_error:
        node = _innermost_error(root)
        return f"line {node.start_point.row + 1}: " + (
            f"`{node.type}` is missing" if node.is_missing else "unexpected text"
        )
    return ""


def _innermost_error(node: Node) -> Node:
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return node


def _parse_python(data: bytes) -> object:
    """Parse with `ast`, because tree-sitter's Python grammar accepts bad indentation."""
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(data)


_STRICT_PARSERS: dict[str, Callable[[bytes], object]] = {
    "py": _parse_python,
    "json": json.loads,
    "toml": lambda data: tomllib.loads(data.decode("utf-8-sig")),
}
