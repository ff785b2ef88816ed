"""Chat Completions as providers really speak it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eca.core.records import Target
from eca.models.draft import Draft
from eca.models.protocols import chat
from tests.support.model import DONE, Raw, Turn, bash, call, delta, error

SIGNED = {"extra_content": {"google": {"thought_signature": "c2ln"}}}


def wire_call(name, arguments, **more):
    return {"function": {"name": name, "arguments": json.dumps(arguments)}, **more}


ASK = wire_call("ask_user", {"question": "Well?"}, id="functions.ask_user:0", index=0, **SIGNED)


def read(chunks):
    draft = Draft(lambda event: None)
    chat.read(chunks, draft)
    return draft.reply(Target())


def sent_back(world):
    return next(message for message in world.model.requests[-1]["messages"] if message.get("tool_calls"))


@given(st.lists(st.text(), min_size=1, max_size=3), st.integers(1, 9), st.sampled_from(["own", "zero", "none"]))
def test_calls_are_put_together_however_they_are_split_and_numbered(values, size, numbering):
    chunks = []
    for number, value in enumerate(values):
        index = {"own": {"index": number}, "zero": {"index": 0}, "none": {}}[numbering]
        text = json.dumps({"value": value})
        chunks.append(delta(tool_calls=[{**index, "id": f"c{number}", "function": {"name": "tool"}}]))
        pieces = (text[start : start + size] for start in range(0, len(text), size))
        chunks += (delta(tool_calls=[{**index, "function": {"arguments": piece}}]) for piece in pieces)
    assert [each.values["value"] for each in read([*chunks, delta("stop")]).calls] == values


def test_a_character_split_between_chunks_is_joined_and_a_stray_half_replaced():
    assert read([delta(content="\ud83d"), delta(content="\ude42 \ud83d"), delta("stop")]).text == "🙂 \ufffd"


@pytest.mark.parametrize(
    ("deltas", "expected"),
    [
        ([{"reasoning_content": "Let me "}, {"reasoning_content": "think"}], {"reasoning_content": "Let me think"}),
        ([{"reasoning": "Let me think"}], {"reasoning": "Let me think"}),
        (
            [
                {
                    "reasoning": "Let me ",
                    "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "Let me "}],
                },
                {"reasoning": "think", "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "think"}]},
                {"reasoning_details": [{"type": "reasoning.text", "index": 0, "signature": "s"}, {"data": "x"}]},
            ],
            {
                "reasoning_details": [
                    {"type": "reasoning.text", "index": 0, "text": "Let me think", "signature": "s"},
                    {"data": "x"},
                ]
            },
        ),
        (
            [{"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Let me think"}]}]}],
            {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Let me think"}]}]},
        ),
    ],
    ids=["deepseek", "vllm", "openrouter", "mistral"],
)
def test_reasoning_is_shown_and_goes_back_as_it_came_after_a_restart(world, deltas, expected):
    noise = [": keep-alive\n\n", {"choices": []}, {"choices": [{"index": 0}]}]
    ended = world.run([Raw([*noise, *(delta(**each) for each in deltas), delta("stop", tool_calls=[ASK])]), DONE])
    assert "".join(event["text"] for event in ended.events if event["type"] == "reasoning") == "Let me think"
    assert world.go("answer", "yes").err == ""
    message = sent_back(world)
    assert message | expected == message and message["tool_calls"][0] | SIGNED == message["tool_calls"][0]


def test_another_model_gets_neither_the_reasoning_nor_an_id_that_it_could_refuse(world):
    world.run([Raw([delta("stop", reasoning_content="", tool_calls=[ASK])]), call("ask_user", question="More?"), DONE])
    world.go("answer", "yes")
    assert sent_back(world)["reasoning_content"] == ""
    assert world.go("answer", "no", "--model", "other").status == "answered"
    message = sent_back(world)
    assert set(message) == {"role", "content", "tool_calls"} and "extra_content" not in message["tool_calls"][0]
    assert len(message["tool_calls"][0]["id"]) == 9 and message["tool_calls"][0]["id"].isalnum()


def test_repeated_and_missing_ids_each_get_their_own_result(world):
    def echo(word, **more):
        return Raw([delta("tool_calls", tool_calls=[wire_call("bash", {"command": f"echo {word}"}, **more)])])

    world.run([echo("a", id="call_0"), echo("b", id="call_0"), echo("c"), DONE])
    assert [text[0] for text in world.model.results] == ["a", "b", "c"]


@pytest.mark.parametrize("flags", [["--no-stream"], []], ids=["as asked", "unasked"])
def test_a_whole_reply_works_like_a_streamed_one(world, flags):
    def whole(**message):
        return Raw({"choices": [{"message": message, "finish_reason": "stop"}]})

    first = whole(reasoning_content="Hm", tool_calls=[wire_call("bash", {"command": "echo hi"}, id="c1")])
    ended = world.run([first, whole(content="Done.")], *flags)
    assert ended.result["answer"] == "Done." and sent_back(world)["reasoning_content"] == "Hm"
    assert world.model.requests[0]["stream"] is not bool(flags) and ended.result["usage"]["estimated"]


@pytest.mark.parametrize(
    ("complaint", "is_content"),
    [
        (
            "The `reasoning_content` in the thinking mode must be passed back to the API.",
            lambda r: '"reasoning_content"' in r,
        ),
        ("Function call is missing a thought_signature", lambda r: "skip_thought_signature_validator" in r),
        ("Expected string or list of content parts, got: null", lambda r: '"content": null' not in r),
        ("parameters.properties: should be non-empty for OBJECT type", lambda r: '"properties": {}' not in r),
        ("Extra inputs are not permitted: stream_options", lambda r: "stream_options" not in r),
    ],
)
def test_an_endpoints_complaint_is_met_once_and_for_the_rest_of_the_run(world, complaint, is_content):
    def refuse(request):
        return None if is_content(json.dumps(request)) or len(request["messages"]) == 2 else error(400, complaint)

    world.model.intercept = refuse
    assert world.run([bash("echo a"), bash("echo b"), DONE]).status == "answered"
    assert len(world.model.requests) == 4
    assert world.json("show", "t", "--at", world.step("plan", 3))["request"] == world.model.requests[-1]


def test_a_model_name_does_not_switch_the_protocol_and_extra_fields_are_sent(world):
    world.home.mkdir()
    (world.home / "config.toml").write_text('[extra_body]\ntemperature = 0.2\nthinking = {type = "enabled"}')
    world.run([DONE], "--model", "gpt-5-pro")
    assert world.model.headers[0]["path"] == "/v1/chat/completions"
    assert world.model.requests[0] | {"temperature": 0.2, "thinking": {"type": "enabled"}} == world.model.requests[0]


def test_an_endpoint_that_silently_drops_context_is_warned_of_once(world):
    def few(turn):
        return Turn(turn.text, turn.calls, usage={"prompt_tokens": 900, "completion_tokens": 5})

    ended = world.run([few(bash(f"seq {n} 2000")) for n in range(3)] + [few(DONE)])
    assert len(ended.result["warnings"]) == 1 and "truncating" in ended.warnings


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"prompt_tokens": 20, "completion_tokens": 424, "total_tokens": 1016}, {"output_tokens": 996}),
        ({"cost": 0, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.5}}, {"cost": 0.5}),
        ({"cost": 0.5, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.5}}, {"cost": 0.5}),
        ({"prompt_tokens": 90, "prompt_tokens_details": {"cache_write_tokens": 70}}, {"cache_write_tokens": 70}),
    ],
)
def test_everything_that_is_charged_for_is_counted(usage, expected):
    assert read([delta("stop", content="Hi"), {"usage": usage}]).usage.model_dump(include=set(expected)) == expected


@pytest.mark.parametrize(("index", "call_id", "runs"), [(1, "a", 1), (0, "a", 1), (0, None, 1), (1, "b", 2)])
def test_a_call_that_is_streamed_twice_runs_once(world, index, call_id, runs):
    pieces = [wire_call("bash", {"command": "echo x >> log"}, index=n, id=i) for n, i in [(0, "a"), (index, call_id)]]
    chunks = [delta(tool_calls=pieces[:1]), "data:\n\n", "event: ping\n\n", delta("tool_calls", tool_calls=pieces[1:])]
    world.run([Raw(chunks), DONE], "--yes")
    assert world.read("log") == "x\n" * runs
