import pytest

from eca.config.settings import Settings
from tests.support.model import DONE as CHAT_DONE
from tests.support.model import Raw, bash, error
from tests.support.responses import function_call, message, reasoning, response

API = ("--api", "responses")
DONE = response(message("Done."))
ASK = function_call("call_a", "ask_user", {"question": "Well?"})


def kinds(request):
    return [item["type"] for item in request["input"]]


def test_it_is_the_default_for_openai_and_not_for_an_unknown_endpoint():
    assert Settings().target.api == "responses"
    assert Settings(base_url="http://localhost/v1").target.api == Settings(api="chat").target.api == "chat"


@pytest.mark.parametrize("flags", [[], ["--no-stream"]])
def test_reasoning_is_shown_and_replayed_after_a_restart(world, flags):
    ended = world.run([response(reasoning("Hm"), message("Asking."), ASK), DONE], *API, *flags)
    shown = {kind: "".join(e["text"] for e in ended.events if e["type"] == kind) for kind in ("reasoning", "text")}
    assert shown == {"reasoning": "Hm", "text": "Asking."}
    result = world.go("answer", "yes").result
    first, second = world.model.requests
    assert world.model.headers[0]["path"] == "/v1/responses" and first["include"] == ["reasoning.encrypted_content"]
    assert all(tool["strict"] is False for tool in first["tools"]) and second["tools"] == first["tools"]
    assert second["input"][:2] == first["input"]
    sealed, said, called, answered = second["input"][2:]
    assert (sealed["encrypted_content"], said, called) == ("c2VhbGVk", message("Asking."), ASK)
    assert "yes" in answered["output"]
    assert (result["answer"], result["usage"]["input_tokens"], result["usage"]["cached_tokens"]) == (
        "Done.",
        4000,
        1000,
    )
    assert world.json("show", "t", "--at", world.step("plan", 2))["request"] == second


def test_reasoning_that_came_without_content_is_not_replayed_by_id(world):
    world.run([response(reasoning("Hm", sealed=None), function_call("c", "todo_list", {})), DONE], *API)
    assert kinds(world.model.requests[1])[2:] == ["function_call", "function_call_output"]
    assert "id" not in world.model.requests[1]["input"][2]


def test_a_thread_can_change_protocol_both_ways(world):
    second = response(reasoning("Hm"), function_call("call_b", "ask_user", {"question": "And now?"}))
    world.run([bash("echo hi") + bash("touch ../a"), second, CHAT_DONE])
    assert world.go("approve", *API).status == "waiting"
    assert kinds(world.model.requests[1]).count("function_call_output") == 2
    assert world.go("answer", "yes", "--api", "chat").status == "answered"
    assert "c2VhbGVk" not in str(world.model.requests[2]) and len(world.model.results) == 3


def test_a_cut_off_or_malformed_call_never_runs_or_enters_the_history(world):
    touch = function_call("c", "bash", {"command": "touch made"})
    script = [
        response(touch, status=None),
        response(touch, status="incomplete", incomplete_details={"reason": "max_output_tokens"}),
        response(function_call("c", "bash", '{"command": "touch ma')),
        DONE,
    ]
    assert world.run(script, *API, "--yes").status == "answered"
    assert not list(world.work.iterdir()) and "function_call" not in kinds(world.model.requests[-1])


def test_failures_inside_a_stream_are_retried_by_category(world):
    failed = response(status="failed", error={"code": "server_error", "message": "Oops"})
    limited = Raw([{"type": "error", "code": "rate_limit_exceeded", "message": "Slow down"}])
    ended = world.run([failed, limited, DONE], *API, world.harness("recovery: {first_wait_seconds: 0.01}"))
    assert [event["category"] for event in ended.events if event["type"] == "retry"] == ["server_error", "rate_limit"]
    assert ended.status == "answered"


def test_no_credit_stops_at_once_and_resumes(world):
    ended = world.run([error(429, "No credit", code="insufficient_quota"), DONE], *API)
    assert (ended.status, len(world.model.requests)) == ("error", 1)
    assert world.go().status == "answered"


def test_what_a_model_or_an_account_cannot_do_is_no_longer_asked_for(world):
    script = [
        error(400, "Encrypted content is not supported with this model.", param="include"),
        error(400, "Your organization must be verified to generate reasoning summaries.", param="reasoning.summary"),
        DONE,
    ]
    assert world.run(script, *API).status == "answered"
    assert not {"include", "reasoning"} & set(world.model.requests[-1])


def test_an_overflow_that_names_no_limit_is_learned_and_the_task_goes_on(world):
    def too_long(request):
        if len(str(request)) > 40_000:
            return Raw([{"type": "error", "code": "context_length_exceeded", "message": "Too long"}])
        return None if "tools" in request else response(message("Notes."))

    def step(number):
        echo = function_call(f"c{number}", "bash", {"command": f"seq -f 'line %g of step {number}' 200"})
        return response(reasoning("Hm"), echo, usage=None)

    world.model.intercept = too_long
    ended = world.run([*map(step, range(25)), DONE], *API, "--yes", task="Never touch vendor/.")
    assert ended.status == "answered" and "Never touch vendor/." in str(world.model.requests[-1])
    assert 1 <= sum(len(str(request)) > 40_000 for request in world.model.requests) <= 3


def test_reasoning_that_cannot_be_decrypted_is_dropped_once(world):
    refusal = error(400, "The encrypted content could not be verified.", code="invalid_encrypted_content")
    world.run([response(reasoning("Hm"), ASK), refusal, DONE], *API)
    assert world.go("answer", "yes").status == "answered"
    assert kinds(world.model.requests[-1])[2:] == ["function_call", "function_call_output"]
    assert world.run([refusal], *API, thread="again").status == "error" and len(world.model.requests) == 5
