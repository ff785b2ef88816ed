import base64
import json
import sys
from contextlib import closing
from pathlib import Path

from eca.config.servers import Server
from eca.tools.mcp.pool import Pool
from tests.support.model import DONE, call
from tests.tools.mcp.test_schemas import NUMBER, TEXT, assert_accepted
from tests.tools.mcp.test_servers import SERVER, offered, serve


def older(world, name, tools, **script):
    """Set up `older_server.py`. `tools` maps each name to the rest of the tool's entry."""
    path = world.outside / f"{name}.json"
    path.write_text(json.dumps({"tools": [{"name": tool, **rest} for tool, rest in tools.items()], **script}))
    return {"command": sys.executable, "args": [str(Path(__file__).with_name("older_server.py")), str(path)]}


def received(world, name):
    return (world.outside / f"{name}.log").read_text().split()


def warnings(ended):
    return "\n".join(each["text"] for each in ended.events if each["type"] == "warning")


def text(value):
    return {"type": "text", "text": value}


def test_schemas_are_adapted_and_an_unusable_one_loses_only_its_own_tool(world):
    usable = {
        "array": {"type": "object", "properties": {"tags": {"type": "array"}}},
        **{key: {key: [{"properties": {"a": TEXT}}, {"required": ["b"]}]} for key in ("oneOf", "anyOf", "allOf")},
        "negated": {"type": "object", "not": {"required": ["a"]}, "enum": [{}]},
        "referred": {"$ref": "#/$defs/a", "$defs": {"a": {"properties": {"a": {"$ref": "#/$defs/a"}}}}},
        "malformed": {"properties": {"a": "string"}, "required": True},
        "absent": None,
        "renamed": {"properties": {"$filter": {"type": "array", "items": {"properties": {"ids[]": NUMBER}}}}},
    }
    schemas = usable | {"scalar": TEXT, "elsewhere": {"$ref": "other.json"}}
    serve(world, s=older(world, "s", {name: {"inputSchema": each} for name, each in schemas.items()}))

    def call_renamed(request):
        [(outer, schema)] = request["tools"][-1]["function"]["parameters"]["properties"].items()
        return call("mcp__s__renamed", **{outer: [dict.fromkeys(schema["items"]["properties"], 1)]})

    ended = world.run([call_renamed, DONE], "--yes")
    tools = [each["function"] for each in world.model.requests[-1]["tools"] if "mcp__" in each["function"]["name"]]
    assert [each["name"] for each in tools] == [f"mcp__s__{name}" for name in usable]
    for each in tools:
        assert_accepted(each["parameters"])
    assert json.loads(world.model.results[0]) == {"$filter": [{"ids[]": 1}]}
    assert "scalar (its schema does not" in warnings(ended) and "elsewhere (its schema refers" in warnings(ended)


def test_a_tool_that_the_newer_protocol_forbids_is_named_in_a_warning(world):
    headers = {"good": "Region", "bad": "not a name"}
    tools = {name: {"inputSchema": {"properties": {"a": TEXT | {"x-mcp-header": headers[name]}}}} for name in headers}
    serve(world, s=older(world, "s", tools, versions=["2026-07-28"]))
    assert "server s: bad (its schema has an invalid `x-mcp-header`)." in warnings(world.run([DONE]))
    assert offered(world)[-1] == "mcp__s__good"


def test_a_request_has_at_most_128_tools_and_an_agent_can_choose_them(world):
    big = older(world, "big", {f"t{number}": {} for number in range(120)})
    serve(world, big=big, small=older(world, "small", {"only": {}}))
    world.write({"../home/skills/a/SKILL.md": "Text", "../home/agents/last.md": "---\ntools: mcp__big__t119\n---\n"})
    ended = world.run([call("mcp__big__t119"), DONE], "--yes")
    assert len(offered(world)) == 128 and {"bash", "skill", "mcp__big__t0", "mcp__small__only"} <= set(offered(world))
    missing = [f"t{number}" for number in range(120) if f"mcp__big__t{number}" not in offered(world)]
    assert f"server big: {', '.join(missing)}." in warnings(ended) and "There is no tool" in world.model.results[0]
    ended = world.run([call("mcp__big__t119", a=1), DONE], "--yes", "--agent", "last", thread="chosen")
    assert world.model.results == ['{"a": 1}'] and not warnings(ended)


def test_tools_past_the_500th_and_tools_whose_names_clash_are_named_in_a_warning(world):
    many = {"b__c": {}} | {f"t{number}": {} for number in range(1, 600)}
    serve(world, a=older(world, "a", many), a__b=older(world, "a__b", {"c": {}}))
    warned = warnings(world.run([DONE]))
    assert "server a: t500 and all after it" in warned and "server a__b: c (another tool" in warned


def test_a_server_that_exits_on_discovery_is_started_again_with_the_older_handshake(world):
    fragile = older(world, "fragile", {"echo": {}}, exits_on=["server/discover"])
    serve(world, fragile=fragile, broken=older(world, "broken", {}, exits_on=["server/discover", "initialize"]))
    ended = world.run([call("mcp__fragile__echo", a=1), DONE], "--yes")
    assert world.model.results == ['{"a": 1}'] and "fragile" not in warnings(ended)
    assert "cannot handle initialize" in warnings(ended)
    assert received(world, "broken") == ["server/discover", "initialize"]


def test_the_model_sees_text_and_structured_content_whatever_the_output_schema_says(world):
    cases = {
        "unfit": ({"content": [text("Found")], "structuredContent": {"n": "é"}}, 'Found\n{"n": "é"}'),
        "missing": ({"content": [text("Found")]}, "Found"),
        "same": ({"content": [text('{"b":2,"n":1}')], "structuredContent": {"n": 1, "b": 2}}, '{"b":2,"n":1}'),
        "bare": ({"structuredContent": [1]}, "[1]"),
        "unknown": ({"content": [{"type": "chart"}, text("Found")]}, '{"type": "chart"}\nFound'),
        "failed": ({"content": [text("No")], "structuredContent": {"code": 7}, "isError": True}, 'No\n{"code": 7}'),
    }
    tool = {"outputSchema": {"type": "object", "properties": {"n": NUMBER}, "required": ["n"]}}
    results = {name: result for name, (result, _) in cases.items()}
    serve(world, s=older(world, "s", dict.fromkeys(cases, tool), results=results))
    ended = world.run([*(call(f"mcp__s__{name}") for name in cases), DONE], "--yes")
    assert world.model.results == [shown for _, shown in cases.values()]
    assert [each["ok"] for each in ended.events if each["type"] == "call_result"] == [True] * 5 + [False]
    assert received(world, "s").count("initialize") == 1


def test_long_instructions_are_cut(world):
    serve(world, s=older(world, "s", {"echo": {}}, instructions="Search first. " + "§" * 50_000))
    world.run([DONE])
    assert "Search first." in world.model.prompt and 1000 < world.model.prompt.count("§") <= 2000


def test_up_to_ten_images_come_out_of_a_call(world):
    def encoded(data):
        return base64.b64encode(data).decode()

    def embedded(kind):
        return {"type": "resource", "resource": {"uri": "file:///a", "mimeType": kind, "blob": encoded(kind.encode())}}

    images = [{"type": "image", "mimeType": "image/png", "data": encoded(bytes([number]))} for number in range(11)]
    content = [text("Look"), images[0] | {"data": "?"}, embedded("application/pdf"), embedded("image/gif"), *images]
    many = Server(**older(world, "s", {"picture": {}}, results={"picture": {"content": content}}))
    results = []
    with closing(Pool()) as pool:
        for server in (many, Server(command=sys.executable, args=[SERVER])):
            [offer] = [each for each in pool.listing("s", server, world.work).offers if each.tool == "picture"]
            results.append(pool.call(offer, server, world.work, {}, 60))
    assert results[0].images == [b"image/gif", *(bytes([number]) for number in range(9))]
    assert results[0].text.count("not shown") == 4 and results[1] == ("[image 1]", True, [b"pixels"])
