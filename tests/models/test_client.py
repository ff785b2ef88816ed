"""Retries, and what the run costs."""

import socket
import threading

import pytest

from tests.support.model import DONE, Raw, Turn, bash, delta, error
from tests.support.world import KEY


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
    assert ended.status == "error" and "86,400 s" in ended.err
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
        (error(404, "No such model"), "ECA_MODEL"),
        (Raw([delta("content_filter")]), "content filter"),
    ],
)
def test_what_only_the_user_can_mend_stops_at_once_with_its_remedy(world, fault, remedy):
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
