"""The Messages protocol, against a mock that refuses what the service refuses."""

import json

import pytest

from tests.support.messages import BOUND
from tests.support.model import DONE, Raw, Turn, bash, call, error, say, think
from tests.support.responses import function_call, reasoning, response

API = ("--api", "anthropic")
ASK, ASK_MORE = call("ask_user", question="Well?"), call("ask_user", question="More?")


def kinds(request):
    return [block["type"] for message in request["messages"] for block in message["content"]]


def failure(kind, message, status=None, headers=None):
    body = {"type": "error", "error": {"type": kind, "message": message}}
    return Raw(body, status, headers or {}) if status else Raw([{"type": "ping"}, body])


@pytest.mark.parametrize("flags", [[], ["--no-stream"]])
def test_thinking_is_shown_and_goes_back_with_its_signature_after_a_restart(world, flags):
    ended = world.run([think("Let me think") + say("Asking.") + call("todo_list") + ASK, DONE], *API, *flags)
    shown = {kind: "".join(e["text"] for e in ended.events if e["type"] == kind) for kind in ("reasoning", "text")}
    assert shown == {"reasoning": "Let me think", "text": "Asking."}

    assert world.go("answer", "yes").result["answer"] == "Done."
    request = world.model.requests[-1]
    assert kinds(request)[-6:] == ["thinking", "text", "tool_use", "tool_use", "tool_result", "tool_result"]
    assert world.model.headers[0]["path"] == "/v1/messages"
    assert world.json("show", "t", "--at", world.step("plan", 2))["request"] == request
    assert "Asking." in world.eca("show", "t", "--at", world.step("plan", 2)).out


def test_each_request_reads_the_one_before_from_the_cache_even_after_many_calls_in_one_turn(world):
    many = Turn(calls=[("glob", {"pattern": f"*.{n}"}) for n in range(15)])
    ended = world.run([bash("echo a"), many, bash("echo b"), DONE], *API, "--model", "claude-sonnet-4-5")
    used = [event["usage"] for event in ended.events if event["type"] == "step" and event["usage"]]
    assert [each["cached_tokens"] for each in used] == [0, *(each["input_tokens"] for each in used[:-1])]
    total = ended.result["usage"]
    assert total["cache_write_tokens"] == used[-1]["input_tokens"]
    listed = 3.75 * total["cache_write_tokens"] + 0.3 * total["cached_tokens"] + 15 * total["output_tokens"]
    assert total["cost"] == pytest.approx(listed / 1e6)


def test_a_thread_moves_between_all_three_protocols(world):
    second = response(reasoning("Hm"), function_call("call.b:0", "ask_user", {"question": "And?"}))
    world.run([think("Hm") + ASK, second, ASK_MORE, think("So") + DONE], *API)
    assert world.go("answer", "1", "--api", "responses").status == "waiting"
    assert world.go("answer", "2", "--api", "chat").status == "waiting"
    assert '"signature"' not in json.dumps(world.model.requests[1:])
    assert world.go("answer", "3", *API).status == "answered"
    assert kinds(world.model.requests[-1]).count("tool_result") == 3


def test_no_thinking_from_before_a_compaction_is_sent(world):
    world.model.intercept = lambda request: None if "tools" in request else say("Numbers were printed.")
    script = [think(f"Step {n}") + bash(f"seq {n}0000 {n}0900") for n in range(1, 9)]
    ended = world.run([*script, DONE], *API, "--yes", "--context-window=12000")
    assert ended.status == "answered" and "compact" in world.nodes()
    assert any("thinking" in kinds(request) for request in world.model.requests)


def test_no_thinking_from_before_a_change_of_tools_is_sent(world):
    world.run([think("Hm") + call("todo_list"), think("So") + DONE], *API)
    assert world.run([DONE], task="@reviewer look").status == "answered"
    before, after = world.model.requests[1:]
    assert before["tools"] != after["tools"] and "thinking" in kinds(before) and "thinking" not in kinds(after)


def test_refused_thinking_is_dropped_once_and_later_thinking_is_kept(world):
    world.run([think("Old") + ASK, think("New") + ASK_MORE, DONE], *API)
    world.model.intercept = lambda request: error(400, BOUND) if '"Old"' in json.dumps(request) else None
    assert world.go("answer", "1").status == "waiting" and world.go("answer", "2").status == "answered"
    assert len(world.model.requests) == 4
    sent = json.dumps(world.model.requests[-1])
    assert '"New"' in sent and '"Old"' not in sent
    assert world.json("show", "t", "--at", world.step("plan", 2))["request"] == world.model.requests[-2]


def test_overloads_and_limits_are_retried_inside_and_outside_a_stream(world):
    script = [
        failure("overloaded_error", "Overloaded", 529),
        failure("overloaded_error", "Overloaded"),
        failure("rate_limit_error", "Too many tokens per minute", 429, {"retry-after": "0"}),
        Raw([{"type": "message_start", "message": {"content": [], "usage": {"input_tokens": 5}}}]),
        DONE,
    ]
    ended = world.run(script, *API, world.harness("recovery: {first_wait_seconds: 0.01}"))
    retried = [event["category"] for event in ended.events if event["type"] == "retry"]
    assert (retried, ended.status) == (["server_error", "server_error", "rate_limit", "cut_stream"], "answered")


def test_a_call_that_is_cut_off_or_malformed_never_runs(world):
    touch = bash("touch made")
    script = [Turn(calls=touch.calls, finish="max_tokens"), Turn(calls=[("bash", '{"command": "touch ma')]), DONE]
    assert world.run(script, *API, "--yes").status == "answered"
    assert not list(world.work.iterdir()) and "tool_use" not in kinds(world.model.requests[-1])


def test_an_older_model_gets_a_budget_for_thinking_and_a_shorter_reply(world):
    def refuse(request):
        if request["thinking"]["type"] == "adaptive":
            return failure("invalid_request_error", "adaptive thinking is not supported on this model", 400)
        too_long = "max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens"
        return error(400, too_long) if request["max_tokens"] > 8192 else None

    world.model.intercept = refuse
    assert world.run([ASK, DONE], *API, "--effort", "high").status == "waiting"
    assert world.go("answer", "yes").status == "answered" and len(world.model.requests) == 4
    assert world.model.requests[-1]["thinking"] == {"type": "enabled", "budget_tokens": 2048}


def test_the_budget_for_thinking_fits_in_the_users_own_limit(world):
    world.write({"../home/config.toml": "[extra_body]\nmax_tokens = 3000"})
    world.run([error(400, "adaptive thinking is not supported on this model"), DONE], *API, "--effort", "high")
    assert world.model.requests[-1]["thinking"]["budget_tokens"] == 1500
