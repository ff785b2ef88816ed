"""Adapts a tool's JSON Schema to what model providers accept. One refused schema would fail every request.

An adapted schema is an object at the top, has no references, and gives every value a type. It may allow more than the
original does, because the server still checks the arguments.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import unquote

from eca.core.files import digest
from eca.core.text import one_line

Schema = dict[str, Any]

_MAX_NODES = 2000  # inlining references can make a schema grow exponentially
_MAX_DEPTH = 12
_MAX_DESCRIPTION_CHARS = 2000
_TYPE_OF_VALUE = {str: "string", int: "integer", float: "number", bool: "boolean", dict: "object", list: "array"}
_TYPES = (*_TYPE_OF_VALUE.values(), "null")
_TYPE_OF_KEYWORD = {
    **dict.fromkeys(("properties", "additionalProperties"), "object"),
    **dict.fromkeys(("items", "prefixItems"), "array"),
}
_ANY_ITEM: Schema = {"anyOf": [{"type": name} for name in ("string", "number", "boolean", "object")]}
_ANY_VALUE: Schema = {"anyOf": [*_ANY_ITEM["anyOf"], {"type": "array", "items": _ANY_ITEM}]}
# Providers differ on these keywords, so the model reads them in the description instead.
_DESCRIBED_KEYWORDS = (
    *("default", "format", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "examples", "not"),
)


class UnusableSchema(Exception):
    """The schema cannot be adapted, so its tool must be left out."""


class AdaptedSchema(NamedTuple):
    parameters: Schema
    original_names: dict[str, str]  # of the properties that were renamed, by their new names

    def for_server(self, value: Any) -> Any:
        """The model's arguments, with the property names that the server knows."""
        if isinstance(value, Mapping):
            return {self.original_names.get(key, key): self.for_server(inner) for key, inner in value.items()}
        return [self.for_server(each) for each in value] if isinstance(value, list) else value


def adapt_schema(schema: object) -> AdaptedSchema:
    """Adapt a tool's `inputSchema`, which may be any JSON value. Raises `UnusableSchema`."""
    if not isinstance(schema, dict | None):
        raise UnusableSchema("its schema is not a JSON object")
    adapter = _Adapter(schema or {})
    top = adapter.adapt(schema or {}, ("#",), 0, default_type="object")
    if not (choices := [each for each in top.get("anyOf", [top]) if each.get("type") == "object"]):
        raise UnusableSchema("its schema does not describe named arguments")
    return AdaptedSchema(_one_object(choices, top.get("description", "")), adapter.original_names)


def safe_name(name: str, also_allowed: str = "") -> str:
    """A name of up to 64 letters, digits, `-` and `_`, as providers require. A changed name ends in a digest."""
    safe = re.sub(f"[^A-Za-z0-9_{also_allowed}-]", "_", name)
    return name if name == safe and 0 < len(name) <= 64 else f"{safe[:57]}_{digest(name.encode())[:6]}"


class _Adapter:
    def __init__(self, root: Schema) -> None:
        self.original_names: dict[str, str] = {}
        self._root, self._nodes = root, 0

    def adapt(self, schema: Any, open_refs: tuple[str, ...], depth: int, default_type: str = "") -> Schema:
        """Adapt the schema of one value. `open_refs` are the references that are being inlined around it."""
        schema, open_refs = self._inline(schema, open_refs, depth)
        if depth > _MAX_DEPTH:
            schema = {key: schema[key] for key in ("type", "description") if key in schema}
        if keyword := next((key for key in ("oneOf", "anyOf") if _list(schema.get(key))), None):
            shared = {key: value for key, value in schema.items() if key not in (keyword, *_DESCRIBED_KEYWORDS)}
            shared.pop("description", None)
            branches = [{"allOf": [shared, each]} for each in schema[keyword]]
            return _described(
                _union([self.adapt(each, open_refs, depth + 1, default_type) for each in branches]), schema
            )
        names = _types(schema) or ([default_type] if default_type else [])
        choices = [self._typed(name, schema, open_refs, depth) for name in names]
        return _described(_union(choices) if choices else _ANY_VALUE, schema)

    def _typed(self, type_name: str, schema: Schema, open_refs: tuple[str, ...], depth: int) -> Schema:
        adapted: Schema = {"type": type_name}
        if type_name == "string" and (texts := [each for each in _allowed_values(schema) if isinstance(each, str)]):
            adapted["enum"] = list(dict.fromkeys(texts))
        elif type_name == "array":
            items = schema.get("items")
            kinds = [*_list(schema.get("prefixItems")), *(items if isinstance(items, list) else [items])]
            choices = [self.adapt(each, open_refs, depth + 1) for each in kinds if each and isinstance(each, dict)]
            adapted["items"] = _union(choices) if choices else _ANY_ITEM
        elif type_name == "object":
            properties = {name: each for name, each in _dict(schema.get("properties")).items() if each is not False}
            required = list(dict.fromkeys(name for name in _list(schema.get("required")) if isinstance(name, str)))
            if names := list(dict.fromkeys([*properties, *required])):
                adapted["properties"] = {
                    self._rename(name): self.adapt(properties.get(name), open_refs, depth + 1) for name in names
                }
            if required:
                adapted["required"] = list(map(self._rename, required))
            if (others := schema.get("additionalProperties")) and isinstance(others, dict):
                adapted["additionalProperties"] = self.adapt(others, open_refs, depth + 1)
            elif others in (True, {}) or "patternProperties" in schema:
                adapted["additionalProperties"] = True
        return adapted

    def _inline(self, schema: Any, open_refs: tuple[str, ...], depth: int) -> tuple[Schema, tuple[str, ...]]:
        """Merge a schema with its `$ref` and `allOf`. Also returns the references that are open inside the result."""
        self._nodes += 1
        if self._nodes > _MAX_NODES or depth > 4 * _MAX_DEPTH:
            raise UnusableSchema("its schema is too large")
        merged = {key: value for key, value in _dict(schema).items() if key not in ("$ref", "allOf")}
        parts = _list(_dict(schema).get("allOf"))
        if isinstance(ref := _dict(schema).get("$ref"), str):
            target = self._look_up(ref)
            if target is None and depth == 0:
                raise UnusableSchema(f"its schema refers to {one_line(ref)}, which it does not contain")
            # A recursive type is spelled out once. Inside itself, only its type is kept.
            parts = [*parts, {"type": _types(_dict(target))} if ref in open_refs else target]
            open_refs = (*open_refs, ref)
        inner_refs = open_refs
        for part in parts:
            inlined, refs = self._inline(part, open_refs, depth + 1)
            merged, inner_refs = _both(merged, inlined), (*inner_refs, *refs[len(open_refs) :])
        return merged, inner_refs

    def _look_up(self, ref: str) -> Any:
        """The part of the schema that a reference points to, or None. Nothing is fetched."""
        start, *steps = unquote(ref).split("/")
        found: Any = self._root if start == "#" else None
        for step in steps:
            children = {str(index): each for index, each in enumerate(_list(found))} or _dict(found)
            found = children.get(step.replace("~1", "/").replace("~0", "~"))
        return found

    def _rename(self, name: str) -> str:
        if (safe := safe_name(name, also_allowed=".")) != name:
            self.original_names[safe] = name
        return safe


def _both(first: Schema, second: Schema) -> Schema:
    """Merge two schemas that both apply to a value. Where they conflict, the first wins."""
    merged = second | first
    ours, theirs = _dict(first.get("properties")), _dict(second.get("properties"))
    if ours or theirs:
        shared = {name: {"allOf": [ours[name], theirs[name]]} for name in ours if name in theirs}
        merged["properties"] = ours | theirs | shared
    return merged | {"required": [*_list(first.get("required")), *_list(second.get("required"))]}


def _one_object(choices: list[Schema], description: str) -> Schema:
    """Merge alternative sets of arguments into one object, and describe the alternatives in words."""
    properties: dict[str, list[Schema]] = {}
    for choice in choices:
        for name, schema in choice.get("properties", {}).items():
            properties.setdefault(name, []).append(schema)
    merged: Schema = {"type": "object", "properties": {name: _union(each) for name, each in properties.items()}}
    if required := [name for name in properties if all(name in each.get("required", ()) for each in choices)]:
        merged["required"] = required
    if others := [each["additionalProperties"] for each in choices if "additionalProperties" in each]:
        merged["additionalProperties"] = others[0] if len(choices) == 1 else True
    sets = list(dict.fromkeys(f"({', '.join(each.get('required', ()))})" for each in choices))
    if len(sets) > 1:
        description = f"{description} Give at least the arguments {' or '.join(sets)}.".strip()
    return merged | ({"description": description} if description else {})


def _union(choices: list[Schema]) -> Schema:
    if all(each == choices[0] for each in choices):
        return choices[0]
    flat = [
        ({"description": choice["description"]} if "description" in choice else {}) | each
        for choice in choices
        for each in choice.get("anyOf", [choice])
    ]
    return {"anyOf": list({json.dumps(each): each for each in flat}.values())}


def _described(adapted: Schema, original: Schema) -> Schema:
    """Add the original's description, followed by the constraints that the adapted schema no longer states."""
    text = original.get("description") or adapted.get("description")
    constraints = "; ".join(_constraints(original))
    parts = [text[:_MAX_DESCRIPTION_CHARS] if isinstance(text, str) else "", constraints and f"({constraints})"]
    return adapted | {"description": " ".join(filter(None, parts))} if any(parts) else adapted


def _constraints(schema: Schema) -> Iterator[str]:
    stated = {key: schema[key] for key in _DESCRIBED_KEYWORDS if schema.get(key) is not None}
    if not all(isinstance(each, str | None) for each in _allowed_values(schema)):  # Gemini takes only text in an `enum`
        stated["one of"] = _allowed_values(schema)
    for key, value in stated.items():
        yield f"{key}: {one_line(json.dumps(value, ensure_ascii=False), 500)}"


def _types(schema: Schema) -> list[str]:
    """The types that a schema states or, if it states none, those that its other keywords imply."""
    stated = [str(name).lower() for name in _list(schema.get("type")) or [schema.get("type")]]
    names = (
        [name for name in stated if name in _TYPES]
        or [name for keyword, name in _TYPE_OF_KEYWORD.items() if keyword in schema]
        or [_TYPE_OF_VALUE.get(type(each), "null") for each in _allowed_values(schema)]
    )
    return list(dict.fromkeys(names))


def _allowed_values(schema: Schema) -> list[Any]:
    return [schema["const"]] if "const" in schema else _list(schema.get("enum"))


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _dict(value: Any) -> Schema:
    return value if isinstance(value, dict) else {}
