import json
import re
import signal
from itertools import pairwise

import pytest

from tests.support.model import DONE, Turn, bash, call, error, say

WINDOW = 8500
FLAGS = ("--yes", "--context-window", WINDOW)
SUMMARY_ONLY = "context: {strategy: llm_summary}"


def size(request):
    return len(json.dumps(request)) // 4


def step(number):
    """Two calls in one reply, so that a cut could fall between them."""
    return bash(f"seq -f 'line %g of step {number}' 40") + bash(f"seq -f 'more %g of step {number}' 40")


def steps(number, start=0):
    return [step(each) for each in range(start, start + number)]


def summaries(world):
    return [request for request in world.model.requests if "tools" not in request]


@pytest.fixture
def endpoint(world):
    """It has a window, and answers a request with no tools by a summary that says nothing."""

    class Endpoint:
        window, summary, overflows = WINDOW, say("Things happened."), 0

        def __call__(self, request):
            if size(request) > self.window:
                self.overflows += 1
                return error(400, "Too long", type="exceed_context_size_error", n_ctx=self.window)
            return None if "tools" in request else self.summary

    world.model.intercept = Endpoint()
    return world.model.intercept


def test_folding_comes_first_and_a_folded_result_can_be_reopened(world, endpoint):
    def reopen(request):
        return call("read_output", ref=re.search(r'Folded.*?ref="(\w+)"', world.model.prompt)[1])

    assert world.run([*steps(10), reopen, DONE], *FLAGS).status == "answered"
    assert "compact" in world.nodes() and not summaries(world) and not endpoint.overflows
    assert "line 40 of step 0" in world.model.results[-1]


def test_between_compactions_each_request_extends_the_last(world, endpoint):
    world.run([*steps(40), DONE], *FLAGS)
    sent = [request["messages"] for request in world.model.requests if "tools" in request]
    breaks = sum(later[: len(earlier)] != earlier for earlier, later in pairwise(sent))
    assert breaks == world.nodes().count("compact") < 20
    assert summaries(world) and not endpoint.overflows and world.eca("replay", "t").code == 0


def test_the_task_the_rules_the_plan_and_the_todos_outlast_summaries_that_omit_them(world, endpoint):
    world.write({"AGENTS.md": "Use tabs."})
    world.run([DONE], task="From now on, never touch vendor/.")
    phases = [{"title": "Parser", "todos": ["read it", "write it"]}, {"title": "Printer", "todos": []}]
    opening = [call("ask_user", question="Which style?"), call("propose_plan", phases=phases)]
    work = call("todo_update", id=1, status="completed") + call("write", path="parser.py", content="x = 1")
    script = [*opening, work, *steps(20), call("ask_user", question="Pause?")]
    world.run(
        script, *FLAGS, world.harness(SUMMARY_ONLY), "--mode", "plan", "--verify", "make check", task="Port the parser."
    )
    world.go("answer", "Only snake_case.")
    assert len(summaries(world)) >= 2 and "line 1 of step 0" in str(summaries(world)[0])
    assert "Things happened." in summaries(world)[1]["messages"][0]["content"]
    kept = [
        "Use tabs.",
        "never touch vendor/.",
        "Port the parser.",
        "Which style?) Only snake_case.",
        '"Parser"',
        "Printer",
    ]
    kept += ["1. [completed] read it", "2. [pending] write it", "parser.py", "Mode: Plan", "make check"]
    assert [part for part in kept if part not in world.model.prompt] == []
    assert "line 1 of step 0" in world.eca("export", "t").out, "the log keeps everything"


@pytest.mark.parametrize(
    "summary",
    [error(400, "No"), error(400, "prompt is too long"), say(""), bash("touch made")],
    ids=["fails", "overflows", "empty", "calls"],
)
def test_a_summary_that_fails_is_replaced_by_a_list_of_the_calls(world, endpoint, summary):
    endpoint.summary = summary
    assert world.run([*steps(12), DONE], *FLAGS, world.harness(SUMMARY_ONLY)).status == "answered"
    assert re.search(r"- bash seq .*: exit code 0 \(e\d+\)", world.model.prompt) and world.read("made") is None


def test_a_runaway_summary_is_cut_to_its_share(world, endpoint):
    endpoint.summary = say("and so on " * 3000)
    assert world.run([*steps(12), DONE], *FLAGS, world.harness(SUMMARY_ONLY)).status == "answered"
    assert not endpoint.overflows


def test_folding_alone_never_asks_for_a_summary_and_still_never_overflows(world, endpoint):
    ended = world.run([*steps(40), DONE], *FLAGS, world.harness("context: {strategy: compact_observations}"))
    assert ended.status == "answered" and not summaries(world) and not endpoint.overflows


def test_full_history_stops_at_the_gate_and_goes_on_with_a_larger_window(world, endpoint):
    ended = world.run([*steps(15), DONE], *FLAGS, world.harness("context: {strategy: full_history}"))
    assert ended.status == "error" and "context window is 8,500" in ended.err and not endpoint.overflows
    endpoint.window = 99_000
    assert world.go("resume", "--context-window", 99_000).status == "answered"
    assert "line 1 of step 0" in world.model.prompt


def test_one_turn_larger_than_the_window_is_cut_down(world, endpoint):
    many = sum((bash(f"seq {n} 9000") for n in range(8)), Turn())
    long_file = call("write", path="long", content="word " * 12_000)
    assert world.run([many, long_file, DONE], *FLAGS, "--verify", "true").status == "verified"
    assert not endpoint.overflows and len(world.read("long")) == 60_000
    assert sum(message["role"] == "tool" for message in world.model.requests[1]["messages"]) == 8


def test_the_size_is_judged_from_the_providers_count(world):
    def counted(turn):
        return lambda request: Turn(turn.text, turn.calls, usage={"prompt_tokens": 3 * size(request)})

    world.model.intercept = lambda request: None if "tools" in request else say("Notes.")
    assert world.run([*map(counted, [*steps(20), DONE])], "--yes", "--context-window", 24_000).status == "answered"
    assert max(3 * size(request) for request in world.model.requests) <= 24_000


def test_an_unknown_window_is_learned_once_and_remembered_for_other_threads(world, endpoint):
    assert world.run([*steps(20), DONE], "--yes").status == "answered"
    assert world.run([*steps(20), DONE], "--yes", thread="u").status == "answered"
    assert endpoint.overflows == 1 and world.json("show", "u")["context_window"] == WINDOW
    world.run([DONE], "--model", "other", thread="v")
    assert world.json("show", "v")["context_window"] is None


@pytest.mark.parametrize("flags", [[], ["--context-window", 500]], ids=["learned", "given"])
def test_a_fixed_prompt_that_cannot_fit_is_an_error_that_names_the_cause(world, endpoint, flags):
    endpoint.window = 500
    ended = world.run([DONE], *flags)
    assert ended.code == 1 and "fixed prompt" in ended.err and len(world.model.requests) == (0 if flags else 1)
    endpoint.window = WINDOW
    assert world.go("resume", "--context-window", WINDOW).status == "answered"


def test_a_window_too_small_for_any_task_is_not_held_against_new_threads(world, endpoint):
    endpoint.window = 500
    assert world.run([DONE]).status == "error"
    endpoint.window = WINDOW
    assert world.run([DONE], thread="u").status == "answered"


def test_an_endpoint_that_always_overflows_gets_a_bounded_number_of_tries(world):
    ended = world.run([*steps(10), error(400, "Too long", code="context_length_exceeded")], "--yes")
    assert ended.status == "error" and "window" in ended.err and len(world.model.requests) < 20


def test_a_summary_is_not_paid_for_twice_after_a_kill(world, endpoint):
    killed = world.run([*steps(14), DONE], *FLAGS, world.harness(SUMMARY_ONLY), ECA_FAULT="journal.after.compaction:1")
    assert killed.code == -signal.SIGKILL
    result = world.go().result
    assert len(summaries(world)) == world.nodes().count("compact")
    assert result["usage"]["output_tokens"] == 10 * len(world.model.requests)
