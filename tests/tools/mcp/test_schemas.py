import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from eca.tools.mcp.schemas import UnusableSchema, adapt_schema

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
ACCEPTED_KEYWORDS = {"type", "description", "enum", "items", "properties", "required", "additionalProperties", "anyOf"}
NAMES = st.sampled_from(["a", "b", "type", "$filter", "ids[]", "", "é", "x" * 70])
JUNK = st.sampled_from([None, True, False, 3, "x", [], {}, [1, "a", None], [["a"]], {"a": 1}])
TYPES = st.sampled_from(["object", "array", "string", "integer", "null", "Object", "file"])
REFS = st.sampled_from(["#", "#/$defs/a", "#/$defs/b", "#/properties/a", "#/oneOf/0", "#/none", "other.json"])


def schemas(inner):
    keywords = {
        "type": TYPES | st.lists(TYPES, max_size=2),
        "$ref": REFS,
        "required": st.lists(NAMES, max_size=2),
        **dict.fromkeys(("properties", "$defs"), st.dictionaries(NAMES, inner, max_size=2)),
        **dict.fromkeys(("oneOf", "anyOf", "allOf", "prefixItems"), st.lists(inner, max_size=2)),
        **dict.fromkeys(("items", "not", "additionalProperties"), inner),
        **dict.fromkeys(("enum", "const", "description", "default"), JUNK),
    }
    pairs = [st.tuples(st.just(key), value) for key, value in keywords.items()]
    return st.lists(st.one_of(*pairs, st.tuples(st.sampled_from(list(keywords)), JUNK)), max_size=4).map(dict)


def assert_accepted(schema):
    """Check a tool's parameters against the rules of the strictest providers."""
    Draft202012Validator.check_schema(schema)
    assert schema["type"] == "object" and "properties" in schema and not {"anyOf", "enum"} & schema.keys()
    pending = [schema]
    while pending:
        each = pending.pop()
        properties = each.get("properties", {})
        assert each.keys() <= ACCEPTED_KEYWORDS
        assert isinstance(each.get("type"), str) != ("anyOf" in each)
        assert ("items" in each) == (each.get("type") == "array")
        assert all(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name) for name in properties)
        assert set(each.get("required", ())) <= properties.keys()
        assert all(isinstance(value, str) for value in each.get("enum", ()))
        inner = [each[key] for key in ("items", "additionalProperties") if isinstance(each.get(key), dict)]
        pending += [*properties.values(), *each.get("anyOf", ()), *inner]


@settings(max_examples=150)
@given(schemas(schemas(schemas(JUNK))), st.booleans())
def test_any_schema_is_adapted_to_what_providers_accept_or_is_refused(schema, is_argument):
    try:
        adapted = adapt_schema({"properties": {"a": schema}} if is_argument else schema)
    except UnusableSchema as error:
        assert not is_argument or "too large" in str(error)
    else:
        assert_accepted(adapted.parameters)


NODE = {"type": "object", "properties": {"n": NUMBER, "next": {"$ref": "#/$defs/node"}}}


@pytest.mark.parametrize(
    ("argument", "valid", "invalid"),
    [
        ({"type": "array"}, [1, "a", {}], "a"),
        ({}, [1], None),
        ({"enum": ["x", "y"]}, "x", "z"),
        ({"type": ["integer", "null"]}, None, "a"),
        ({"oneOf": [{"const": "x"}, NUMBER]}, 1, "y"),
        ({"type": "array", "items": [TEXT, NUMBER]}, ["a", 1], [True]),
        ({"additionalProperties": NUMBER}, {"k": 1}, {"k": "a"}),
        ({"allOf": [{"$ref": "#/$defs/node"}, {"required": ["n"]}]}, {"n": 1, "next": {"next": {}}}, {"next": {}}),
        ({"$ref": "#/$defs/node"}, {"next": {"n": 1}}, {"next": 1}),
    ],
)
def test_an_argument_keeps_its_meaning(argument, valid, invalid):
    validator = Draft202012Validator(adapt_schema({"properties": {"a": argument}, "$defs": {"node": NODE}}).parameters)
    assert validator.is_valid({"a": valid}) and not validator.is_valid({"a": invalid})


def test_alternatives_at_the_top_become_one_object_and_constraints_become_words():
    by_id = {"properties": {"id": NUMBER | {"minimum": 1, "description": "Its id"}}, "required": ["id"]}
    by_name = {"properties": {"name": TEXT}, "required": ["name"]}
    assert adapt_schema({"properties": {"org": TEXT}, "required": ["org"], "oneOf": [by_id, by_name]}).parameters == {
        "type": "object",
        "properties": {"org": TEXT, "id": NUMBER | {"description": "Its id (minimum: 1)"}, "name": TEXT},
        "required": ["org"],
        "description": "Give at least the arguments (org, id) or (org, name).",
    }


def test_references_that_multiply_are_refused():
    levels = {str(n): {"properties": {name: {"$ref": f"#/$defs/{n + 1}"} for name in "abcdef"}} for n in range(30)}
    with pytest.raises(UnusableSchema, match="too large"):
        adapt_schema({"$ref": "#/$defs/0", "$defs": levels})
