"""Classifies an endpoint's failures into those worth retrying and those that the user must fix."""

import re
from collections.abc import Mapping
from typing import Literal

from eca.core.text import one_line
from eca.models.waits import asked_wait

Retryable = Literal["rate_limit", "server_error", "connection", "idle_stream", "cut_stream", "overflow"]
Category = (
    Retryable | Literal["key", "credit", "quota", "not_found", "refused", "too_large", "malformed", "stale_reasoning"]
)
# For each category of failure: what went wrong, and what the user should do if retrying does not help.
ADVICE: dict[Category, tuple[str, str]] = {
    "rate_limit": ("is limiting the rate of requests", "Wait a while"),
    "server_error": ("is failing", "Wait a while, or choose another endpoint"),
    "connection": ("cannot be reached", "Check that it is running and that ECA_BASE_URL is right"),
    "idle_stream": ("timed out", "Check that it is running, or raise recovery.idle_seconds in the harness"),
    "cut_stream": (
        "did not send a complete reply",
        "Check --api, and that ECA_BASE_URL is the API's own address (most end in /v1)",
    ),
    "overflow": ("says the request exceeds the context window", "Set the window's size with --context-window"),
    "key": ("refused access", "Set {key_variable} to a key that may use this model"),
    "credit": ("reports no credit", "Add credit, or choose another endpoint"),
    "quota": ("reports that a usage limit is reached", "Wait until it resets, or choose another endpoint"),
    "too_large": ("sent too much", "Check the server, or limit the reply with max_tokens under [extra_body]"),
    "stale_reasoning": ("refused the model's earlier reasoning", "Choose another model"),
    "not_found": ("found no such model or path", "Check ECA_MODEL, --api and ECA_BASE_URL (most end in /v1)"),
    "refused": ("refused the request", "Fix the problem that it reports, or choose another model"),
}
_MAX_MESSAGE_CHARS = 500


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


# "exceeded your current quota" is left out, because Gemini uses those words for an ordinary rate limit.
_NO_CREDIT = _any_of(
    r"insufficient_quota|insufficient (balance|credits)|credit.balance|credits are depleted",
    r"exceeded_current_quota_error|spend_limit_(exceeded|reached)|budget limit exceeded",
)
_BAD_KEY = _any_of(r"API_KEY_INVALID|API key not valid|pass a valid API key|invalid_api_key")
_OVERFLOW = _any_of(
    r"context_length_exceeded|exceed_context_size_error|exceeds the (available )?context (window|size)",
    r"prompt (is )?too long|maximum (context|model) length|context length is only|input token count.{0,20} exceeds",
    r"exceed the configured limit|exceeded model token limit|token length too long|request.too.large",
    r"maximum prompt length|greater than the context length|is longer than the model's context length",
    r"input is too long|context window exceeds limit|token count of \d+ exceeds|reduce the length of the messages",
    r"exceed context limit|exceeds the maximum allowed length|context length of only|max_prompt_tokens_exceeded",
)
# Each pattern has one group, which captures the size of the context window in tokens.
_WINDOW = _any_of(
    r"n_ctx\W+(\d+)",
    r"context limit: \d+ \+ \d+ > (\d+)",
    r"(?:context|prompt|allowed) length (?:is |of |\()(?:only )?(\d+)",
    r"(\d+) maximum",
    r"(?:tokens allowed|context size|model length of|limit of)[ :(]+(\d+)",
    r"(?<!exceeds )limit[ :(]+(\d+)(?! \+|\d)",
)
_RESERVED_FOR_REPLY = _any_of(
    r"(\d+) (?:tokens )?(?:in|for) the (?:completion|output)",
    r"tokens' is too large: (\d+)",
    r"requested (\d+) output tokens",
    r"context limit: \d+ \+ (\d+)",
)
_DAILY_QUOTA = _any_of(r"per.?day|daily (quota|limit)|usage.limit")
_MALFORMED_CALL = _any_of(r"error parsing tool call|tool_use_failed|failed to parse tool call")
_STALE_REASONING = _any_of(
    r"invalid_encrypted_content|encrypted content.{0,60}could not be (verified|decrypted)|bound to a different conv",
    r"(invalid|corrupted) .?(thought.)?signature|thought.signature is not valid|thinking.{0,60}cannot be modified",
    r"Invalid .data. in .redacted_thinking",
)
_UNKNOWN_MODEL = _any_of(
    r"model not exist|not a valid model|(invalid|unknown|unsupported) model\b(?! param)",
    r"model\b.{0,80}(does not exist|not found)",
)
# An error inside a stream has no HTTP status, but its code, type or status field implies one.
_STATUS_OF_CODE = {
    code: status
    for status, codes in {
        400: "invalid_request_error invalid_prompt invalid_argument invalid_value bad_request badrequesterror "
        "content_filter content_policy_violation bio_policy cyber_policy invalid_image invalid_image_format "
        "invalid_base64_image image_too_large image_content_policy_violation",
        401: "authentication_error unauthenticated",
        402: "billing_error",
        403: "permission_error permission_denied",
        404: "not_found_error not_found",
        429: "rate_limit_error rate_limit_exceeded resource_exhausted",
    }.items()
    for code in codes.split()
}


class Failure(Exception):
    """A failed model request. `body` is the endpoint's raw error, and `retry_after` is in seconds."""

    def __init__(self, category: Category, message: str, retry_after: float | None = None, body: str = "") -> None:
        super().__init__(message)
        self.category: Category = category
        self.retry_after = retry_after
        self.body = body
        self.may_retry = True  # unless the endpoint says that a retry is useless

    @property
    def window(self) -> int | None:
        """The token limit stated in an overflow error, minus the tokens that the request reserved for the reply."""
        return max(0, _number(_WINDOW, self.body) - _number(_RESERVED_FOR_REPLY, self.body)) or None


def from_body(body: object, status: int | None = None, headers: Mapping[str, str] | None = None) -> Failure:
    """Build a `Failure` from an endpoint's error object.

    An error sent with HTTP 200 has no `status`, but may give one in its `code` field.
    """
    details, text, headers = _details(body), str(body), headers or {}
    # OpenRouter's own message is only "Provider returned error".
    raw = metadata.get("raw") if isinstance(metadata := details.get("metadata"), dict) else None
    said = ": ".join(map(str, filter(None, [details.get("message") or details.get("error") or body, raw])))
    message = _shortened(said) + (f" (HTTP {status})" if status else "")
    retry_after, should_retry = asked_wait(headers, text), headers.get("x-should-retry")
    category = _category(status or _implied_status(details), text, transient=retry_after is not None)
    if category == "refused" and should_retry == "true":
        category = "server_error"
    failure = Failure(category, message, retry_after, text)
    failure.may_retry = should_retry != "false"
    return failure


def _shortened(text: str) -> str:
    """Cut at a space, since half of a key would no longer be redacted."""
    short = one_line(text, _MAX_MESSAGE_CHARS)
    return short if len(short) < _MAX_MESSAGE_CHARS else f"{short.rpartition(' ')[0]} …"


def _implied_status(details: Mapping[str, object]) -> int:
    codes = (str(details.get(name)).lower() for name in ("code", "type", "status"))
    statuses = (int(code) if re.fullmatch(r"[45]\d\d", code) else _STATUS_OF_CODE.get(code) for code in codes)
    return next(filter(None, statuses), 500)


def _category(status: int, text: str, *, transient: bool) -> Category:
    if _MALFORMED_CALL.search(text):
        return "malformed"
    if _NO_CREDIT.search(text) or (status == 402 and not transient):
        return "credit"
    if status == 413 or _OVERFLOW.search(text):
        # Compaction cannot help if the tokens reserved for the reply are what fills the window.
        return "refused" if 0 < _number(_WINDOW, text) * 0.9 < _number(_RESERVED_FOR_REPLY, text) else "overflow"
    if _DAILY_QUOTA.search(text):
        return "quota"
    if _STALE_REASONING.search(text):
        return "stale_reasoning"
    if status in (401, 403) or _BAD_KEY.search(text):
        return "key"
    if status == 404 or "model_not_found" in text or (status < 500 and _UNKNOWN_MODEL.search(text)):
        return "not_found"
    if status in (402, 429):
        return "rate_limit"
    return "server_error" if status >= 500 or status in (408, 409) else "refused"


def _details(body: object) -> Mapping[str, object]:
    if isinstance(body, list) and body:  # Gemini wraps its error in a list
        body = body[0]
    if isinstance(body, dict) and isinstance(body.get("error"), dict):
        body = body["error"]
    return body if isinstance(body, dict) else {}


def _number(pattern: re.Pattern[str], text: str) -> int:
    match = pattern.search(re.sub(r"(?<=\d),(?=\d{3})", "", text))
    return int(match[match.lastindex or 0]) if match else 0
