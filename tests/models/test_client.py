"""Retries, and what the run costs."""

import itertools
import signal
import socket
import threading

import pytest

from tests.support.model import DONE, Raw, Turn, bash, delta, error, say
from tests.support.world import KEY, eventually


@pytest.fixture
def quick(world):
    return world.harness("recovery: {first_wait_seconds: 0.01, idle_seconds: 1, retries: {server_error: 2}}")


def retries(ended):
    return [event for event in ended.events if event["type"] == "retry"]


@pytest.mark.parametrize(
    ("fault", "category"),
    [
        (error(503, "Overloaded"), "server_error"),
        (Raw("<html>Bad gateway</html>", 502), "server_error"),
        (Raw({"error": {"code": 502, "message": "Upstream failed"}}), "server_error"),
        (Raw([delta(content="Half"), {"error": {"code": 429, "message": "Busy"}}]), "rate_limit"),
        (Raw([delta(content="Half")]), "cut_stream"),
        (Raw([delta(content="Half"), 'data: {"choices": [{"del\n\n']), "cut_stream"),
        (Raw([delta(content="Half")], headers={"Content-Length": "9999"}), "cut_stream"),
        (Raw([delta(content="Half")], then=lambda: threading.Event().wait(3)), "idle_stream"),
    ],
)
def test_a_passing_fault_is_shown_and_retried_and_leaves_no_trace(world, quick, fault, category):
    ended = world.run([fault, DONE], quick)
    assert [event["category"] for event in retries(ended)] == [category]
    assert ended.result["answer"] == "Done." and world.model.requests[0] == world.model.requests[1]


def test_the_providers_wait_is_used_unless_it_is_too_long(world):
    ended = world.run(
        [error(429, "Slow down", {"Retry-After": "0.3"}), error(429, "Tomorrow", {"Retry-After": "86400"}), DONE]
    )
    assert [event["seconds"] for event in retries(ended)] == [0.3]
    assert ended.status == "error" and "24h" in ended.err
    assert world.go().status == "answered"


def test_retries_are_bounded_by_the_harness_and_the_thread_resumes(world, quick):
    ended = world.run([error(500, "Down")] * 3 + [DONE], quick)
    assert (ended.code, len(world.model.requests)) == (1, 3) and "Down" in ended.warnings
    assert world.json("threads")[0]["status"] == "error"
    assert world.go().status == "answered"


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        (error(401, f"Incorrect API key: {KEY}"), "ECA_API_KEY"),
        (error(402, "Insufficient credits"), "Add credit"),
        (error(404, "No such model"), "Its models are: large, small"),
        (Raw([delta(content="Half"), {"error": {"type": "invalid_request_error", "message": "No"}}]), "Fix the"),
        (error(500, "Broken", {"x-should-retry": "false"}), "Broken"),
        (error(429, "Limit reached on tokens per day. Please try again in 2m1s."), "--wait-for-limit"),
        (Raw(itertools.repeat(delta(padding="x" * 10**6))), "passed 64 MB"),
        (Raw(itertools.chain(["data: "], itertools.repeat("x" * 10**6))), "passed 64 MB"),
        (Raw([delta("content_filter")]), "content filter"),
    ],
)
def test_what_only_the_user_can_fix_stops_at_once_with_its_remedy(world, fault, remedy):
    ended = world.run([fault])
    assert (ended.code, len(world.model.requests)) == (1, 1)
    assert remedy in ended.err and "eca resume" in world.eca("show", "t").out and KEY not in ended.out + ended.err


def test_a_dead_endpoint_is_named_without_its_credentials(world, quick):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}/v1"
        ended = world.run([DONE], quick, "--base-url", f"http://me:hunter2@{address}")
    assert ended.code == 1 and f"{address} cannot be reached" in ended.err
    assert b"hunter2" not in ended.data + ended.err.encode() + (world.home / "eca.db").read_bytes()
    assert world.go("resume", "--base-url", world.model.url).status == "answered"


def paid(turn, **more):
    usage = {"prompt_tokens": 3000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 1000}}
    return Turn(turn.text, turn.calls, usage=usage | more)


SCRIPT = [paid(bash("echo a")), paid(bash("echo b")), paid(DONE)]


def set_price(world):
    world.home.mkdir(exist_ok=True)
    (world.home / "config.toml").write_text("[prices]\nscripted = {input = 10, cached_input = 1, output = 40}")


def test_tokens_and_cost_are_kept_for_each_step_and_the_thread(world):
    set_price(world)
    world.run(SCRIPT)
    steps = [step["usage"] for step in world.json("history", "t") if step["usage"]]
    assert [(each["input_tokens"], each["cached_tokens"], each["cost"]) for each in steps] == [(3000, 1000, 0.025)] * 3
    assert "9,000 tokens in (3,000 cached), 300 out, $0.0750" in world.eca("show", "t").out


@pytest.mark.parametrize(("flag", "low", "high"), [("--max-tokens", 5000, 50_000), ("--max-cost", 0.03, 1)])
def test_a_budget_ends_in_limit_and_can_be_raised(world, flag, low, high):
    script = [paid(turn, cost=0.02) for turn in SCRIPT]
    ended = world.run(script, flag, low)
    assert (ended.code, ended.status, len(world.model.requests)) == (4, "limit", 2) and flag in ended.warnings
    assert world.go("resume", flag, high).result["usage"]["cost"] == pytest.approx(0.06)


def test_a_cost_budget_with_no_price_stops_until_there_is_one(world):
    ended = world.run(SCRIPT, "--max-cost", 1)
    assert ended.status == "limit" and "no price is known" in ended.warnings
    set_price(world)
    assert world.go().status == "answered"


def test_with_wait_for_limit_a_run_sleeps_until_a_named_reset_and_can_be_interrupted(world):
    script = [error(429, f"Usage limit reached. Try again in {wait}.") for wait in ("0.2s", "5h30m")]
    running = world.launch([*script, DONE], "--wait-for-limit")
    eventually(lambda: "19800" in (running.streams / "stdout").read_text())
    ended = running.signal(signal.SIGINT).wait()
    assert (ended.status, [event["seconds"] for event in retries(ended)]) == ("interrupted", [0.2, 19_800])
    assert world.go().status == "answered"


@pytest.mark.parametrize(
    "fault", [error(500, "error parsing tool call: raw='{'"), error(400, "Adjust your prompt", code="tool_use_failed")]
)
def test_a_call_that_the_server_could_not_parse_is_the_models_to_correct(world, fault):
    ended = world.run([fault, DONE])
    assert ended.status == "answered" and "JSON" in world.model.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize("api", ["chat", "anthropic"])
def test_one_connection_serves_every_request(world, api):
    first = Raw([delta("stop"), "data: [DONE]\n\n"]) if api == "chat" else bash("echo a")
    world.run([first, bash("echo b"), DONE], "--api", api)
    assert len(world.model.headers) > 1 and len({each["port"] for each in world.model.headers}) == 1


def test_a_stream_that_stays_open_after_its_end_is_not_waited_for(world, quick):
    reply = Raw([delta(content="Done."), delta("stop"), "data: [DONE]\n\n"], then=lambda: threading.Event().wait(5))
    ended = world.run([reply], quick)
    assert ended.status == "answered" and not retries(ended)


def test_a_key_in_anthropics_header_does_not_follow_a_redirect(world):
    ended = world.run(
        [Raw("", 307, {"Location": f"{world.model.url}/other/messages"}), say("Leaked")], "--api=anthropic"
    )
    assert ended.status == "error" and "redirects" in ended.err and len(world.model.requests) == 1


def test_an_effort_that_the_model_does_not_take_is_left_out_with_a_warning(world):
    refusal = error(400, "Unsupported parameter: 'reasoning_effort' is not supported with this model.")
    ended = world.run([refusal, DONE], "--effort=low")
    assert [each.get("reasoning_effort") for each in world.model.requests] == ["low", None]
    assert ended.status == "answered" and "--effort" in ended.warnings
