"""Which replies may be used."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eca.core.records import Target
from eca.models.draft import Draft
from eca.models.failures import Failure
from eca.models.protocols import chat, responses
from tests.support.model import DONE, Turn, delta
from tests.support.responses import function_call, message

CALL = {"index": 0, "id": "c", "function": {"name": "todo_list", "arguments": "{}"}}


def outcome(protocol, *chunks):
    draft = Draft(lambda event: None)
    try:
        protocol.read(chunks, draft)
        reply = draft.reply(Target())
    except Failure as failure:
        return failure.category
    assert bool(reply.calls) != bool(reply.fault)
    return reply.fault or "used"


@pytest.mark.parametrize(
    ("reasons", "expected"),
    [
        (["stop", "STOP", "tool_calls", "eos", "eos_token", "end_turn", "tool_use", "COMPLETE", "end"], "used"),
        (["length", "MAX_TOKENS", "model_context_window_exceeded"], "cut_off"),
        (["MALFORMED_FUNCTION_CALL", "function_call_filter: MALFORMED_FUNCTION_CALL"], "malformed"),
        (["refusal", "content_filter", "SAFETY", "content_filter: PROHIBITED_CONTENT"], "refused"),
        (["abort", "error", "insufficient_system_resource", "pause_turn", "OTHER", "stopped"], "server_error"),
    ],
)
def test_only_a_good_finish_reason_lets_a_reply_be_used(reasons, expected):
    for reason in reasons:
        reply = delta(reason, content="I will now", tool_calls=[CALL])
        assert outcome(chat, reply) == outcome(chat, reply, delta("stop")) == expected


@pytest.mark.parametrize(("native", "expected"), [("MALFORMED_FUNCTION_CALL", "malformed"), ("finished", "used")])
def test_a_gateways_stop_does_not_hide_the_models_own_bad_reason(native, expected):
    choice = {"delta": {"tool_calls": [CALL]}, "finish_reason": "stop", "native_finish_reason": native}
    assert outcome(chat, {"choices": [choice]}) == expected


@pytest.mark.parametrize(
    ("status", "reason", "expected"),
    [
        ("completed", None, "used"),
        ("completed", "abort", "server_error"),
        ("incomplete", None, "cut_off"),
        ("incomplete", "stop", "cut_off"),
        ("incomplete", "max_output_tokens", "cut_off"),
        ("incomplete", "content_filter", "refused"),
        ("incomplete", "MALFORMED_FUNCTION_CALL", "malformed"),
        ("cancelled", None, "server_error"),
        ("in_progress", None, "server_error"),
        (None, None, "cut_stream"),
    ],
)
def test_only_a_completed_response_is_used(status, reason, expected):
    output = [message("I will now"), function_call("c", "todo_list", {})]
    assert (
        outcome(responses, {"status": status, "incomplete_details": {"reason": reason}, "output": output}) == expected
    )


def test_a_refusal_is_no_answer_in_either_protocol():
    item = {"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}
    assert outcome(responses, {"status": "completed", "output": [item]}) == "refused"
    assert outcome(chat, delta(refusal="No."), delta("stop")) == "refused"


@given(st.lists(st.sampled_from([("[", "]"), ('{"a":', "}")]), max_size=3), st.integers(0, 500))
def test_arguments_are_malformed_exactly_when_they_nest_over_64_deep(brackets, times):
    levels = [('{"a":', "}"), *brackets * times]
    text = "".join(left for left, _ in levels) + "1" + "".join(right for _, right in reversed(levels))
    call = CALL | {"function": {"name": "read", "arguments": text}}
    assert outcome(chat, delta("stop", tool_calls=[call])) == ("malformed" if len(levels) > 64 else "used")


def test_the_model_is_told_of_arguments_nested_300_deep(world):
    deep = json.dumps({"path": json.loads("[" * 300 + "]" * 300)})
    assert world.run([Turn(calls=[("read", deep)]), DONE]).status == "answered"
    assert "none of its calls ran" in world.model.prompt


def test_an_aborted_reply_ends_in_an_error_that_names_the_reason(world):
    aborted = Turn("I will now edit the fi", [("bash", {"command": "touch made"})], finish="abort")
    ended = world.run([aborted], "--yes", world.harness("recovery: {first_wait_seconds: 0.01}"))
    assert ended.status == "error" and "`abort`" in ended.err and world.read("made") is None
