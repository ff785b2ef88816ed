"""Error bodies in the shapes that providers are documented or reported to send."""

import time
from email.utils import formatdate

import pytest

from eca.models.failures import from_body


@pytest.mark.parametrize(
    ("status", "body", "window"),
    [
        (
            400,
            {"code": "context_length_exceeded", "message": "maximum context length is 8192 tokens. You sent 9000"},
            8192,
        ),
        (None, {"code": "context_length_exceeded", "message": "Your input exceeds the context window"}, None),
        (400, {"message": "Input tokens exceed the configured limit of 272,000 tokens"}, 272_000),
        (400, {"message": "prompt is too long: 210000 tokens > 200000 maximum"}, 200_000),
        (
            400,
            [{"error": {"message": "The input token count (99) exceeds the maximum number of tokens allowed (64)."}}],
            64,
        ),
        (400, {"message": "Your request exceeded model token limit: 262144 (requested: 300000)"}, 262_144),
        (
            400,
            {"message": "Prompt contains 40000 tokens, too large for model with 32768 maximum context length"},
            32_768,
        ),
        (400, {"message": "the model's context length is only 4096 tokens"}, 4096),
        (500, {"type": "exceed_context_size_error", "n_prompt_tokens": 5000, "n_ctx": 2048}, 2048),
        (
            429,
            {"code": "rate_limit_exceeded", "message": "Request too large for m (TPM): Limit 30000, Requested 41000."},
            30_000,
        ),
        (413, "<html>Entity Too Large</html>", None),
    ],
)
def test_an_overflow_is_known_with_the_limit_that_it_names(status, body, window):
    failure = from_body(body, status)
    assert (failure.category, failure.window) == ("overflow", window)


@pytest.mark.parametrize(
    ("status", "body", "category"),
    [
        (429, {"code": "insufficient_quota"}, "credit"),
        (400, {"message": "Your credit balance is too low"}, "credit"),
        (402, {"message": "Payment required"}, "credit"),
        (429, {"message": "You exceeded your current quota, please check your plan"}, "rate_limit"),
        (400, [{"error": {"message": "API key not valid."}}], "key"),
        (503, {"message": "The model is loading: upstream not found"}, "server_error"),
        (529, {"message": "Overloaded"}, "server_error"),
        (None, {"code": 429, "message": "Upstream is busy"}, "rate_limit"),
        (None, {"code": "rate_limit_exceeded"}, "rate_limit"),
        (None, {"message": "Something broke"}, "server_error"),
        (422, {"detail": "Unknown field"}, "refused"),
    ],
)
def test_a_failure_is_put_in_its_category(status, body, category):
    assert from_body(body, status).category == category


def test_the_wait_is_read_in_each_form():
    def wait(headers, body=""):
        return from_body(body, 429, headers).retry_after

    assert wait({"retry-after-ms": "250", "retry-after": "9"}) == 0.25
    assert 0 < wait({"retry-after": formatdate(time.time() + 60, usegmt=True)}) <= 60
    assert wait({}, {"details": [{"retryDelay": "5s"}]}) == 5
    assert wait({}, {"message": "Please try again in 1.2s."}) == 1.2 and wait({}, "Retry in 350ms") == 0.35
    assert wait({"retry-after": "soon"}) is None
    assert from_body("In flight", 402, {"retry-after": "1"}).category == "rate_limit"


def test_the_room_asked_for_the_reply_is_not_counted_as_window():
    def overflow(reserve):
        text = f"maximum context length is 32768 tokens. You requested more (30000 in the messages, {reserve} in the "
        return from_body({"message": text + "completion)."}, 400)

    assert (overflow(4000).category, overflow(4000).window) == ("overflow", 28768)
    assert overflow(32000).category == "refused"


@pytest.mark.parametrize(
    ("message", "window"),
    [
        ("This model's maximum prompt length is 131072 but the request contains 537812 tokens.", 131_072),
        ("The model is loaded with context length of only 4096 tokens, which is not enough.", 4096),
        ("The number of tokens to keep from the initial prompt is greater than the context length", None),
        ("The input (9000 tokens) is longer than the model's context length (8192 tokens).", 8192),
        ("Input is too long for requested model.", None),
        ("invalid params, context window exceeds limit (2013)", None),
        ("prompt token count of 140000 exceeds the limit of 128000", 128_000),
        ("Please reduce the length of the messages or completion.", None),
        ("input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000, decrease input length", 168_000),
        ("'max_tokens' is too large: 4000. This model's maximum context length is 32768 tokens and your", 28_768),
        ("This model's maximum context length is 8192 tokens. However, you requested 1000 output tokens and", 7192),
    ],
    ids=[
        "xai",
        "lm studio",
        "lm studio, keep",
        "sglang",
        "bedrock",
        "minimax",
        "copilot",
        "groq",
        "anthropic",
        "vllm",
        "new vllm",
    ],
)
def test_each_providers_wording_of_an_overflow_gives_the_right_window(message, window):
    failure = from_body({"error": {"message": message}}, 400)
    assert (failure.category, failure.window) == ("overflow", window)


def test_a_wait_in_minutes_and_a_reset_time_are_read():
    assert from_body({"message": "Please try again in 7m12.5s. Need more?"}, 429).retry_after == 432.5
    assert 3590 < from_body({"error": {"resets_at": int(time.time()) + 3600}}, 429).retry_after <= 3600
    assert from_body({"message": "You will regain access on 2999-01-01 at 00:00 UTC."}, 400).retry_after > 10**9


def test_openrouters_error_shows_the_providers_own():
    body = {"error": {"message": "Provider returned error", "metadata": {"raw": "tools.0 is wrong"}}}
    assert "tools.0 is wrong" in str(from_body(body, 400))
