"""Classifies an endpoint's failures into those worth retrying and those that the user must fix."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Literal

from eca.core.text import one_line

Retryable = Literal["rate_limit", "server_error", "connection", "idle_stream", "cut_stream", "overflow"]
Category = Retryable | Literal["key", "credit", "not_found", "refused"]


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


# "exceeded your current quota" is left out, because Gemini uses those words for an ordinary rate limit.
_NO_CREDIT = _any_of(
    r"insufficient_quota|insufficient (balance|credits)|credit.balance|credits are depleted",
    r"exceeded_current_quota_error|(spend|usage)_limit_(exceeded|reached)|API usage limits|budget limit exceeded",
)
_BAD_KEY = _any_of(r"API_KEY_INVALID|API key not valid|pass a valid API key|invalid_api_key")
_OVERFLOW = _any_of(
    r"context_length_exceeded|exceed_context_size_error|exceeds the (available )?context (window|size)",
    r"prompt (is )?too long|maximum (context|model) length|context length is only|input token count.{0,20} exceeds",
    r"exceed the configured limit|exceeded model token limit|token length too long|request.too.large",
)
# Each pattern has one group, which captures the size of the context window in tokens.
_WINDOW = _any_of(
    r"n_ctx\W+(\d+)",
    r"context length (?:is(?: only)?|of) (\d+)",
    r"(\d+) maximum",
    r"(?:tokens allowed|context size|model length of|configured limit of|limit)[ :(]+(\d+)",
)
_RESERVED_FOR_REPLY = _any_of(r"(\d+) in the (?:completion|output)", r"tokens' is too large: (\d+)")
_WAIT = _any_of(r"(?:retryDelay\W+|(?:try again|retry) (?:in|after) )(\d+(?:\.\d+)?) ?(ms|s)")
_STATUS_OF_CODE = {"rate_limit_exceeded": 429, "invalid_prompt": 400, "invalid_request_error": 400}


class Failure(Exception):
    """A failed model request. `body` is the endpoint's raw error, and `retry_after` is in seconds."""

    def __init__(self, category: Category, message: str, retry_after: float | None = None, body: str = "") -> None:
        super().__init__(message)
        self.category: Category = category
        self.retry_after = retry_after
        self.body = body

    @property
    def window(self) -> int | None:
        """The token limit stated in an overflow error, minus the tokens that the request reserved for the reply."""
        return max(0, _number(_WINDOW, self.body) - _number(_RESERVED_FOR_REPLY, self.body)) or None


def from_body(body: object, status: int | None = None, headers: Mapping[str, str] | None = None) -> Failure:
    """Build a `Failure` from an endpoint's error object.

    An error sent with HTTP 200 has no `status`, but may give one in its `code` field.
    """
    details, text = _details(body), str(body)
    message = one_line(str(details.get("message") or body), 500) + (f" (HTTP {status})" if status else "")
    if status is None:
        code = str(details.get("code") or details.get("type"))
        status = int(code) if code.isdecimal() else _STATUS_OF_CODE.get(code, 500)
    retry_after = _retry_after(headers or {}, text)
    return Failure(_category(status, text, transient=retry_after is not None), message, retry_after, text)


def _category(status: int, text: str, *, transient: bool) -> Category:
    if _NO_CREDIT.search(text) or (status == 402 and not transient):
        return "credit"
    if status == 413 or _OVERFLOW.search(text):
        # Compaction cannot help if the tokens reserved for the reply are what fills the window.
        return "refused" if 0 < _number(_WINDOW, text) * 0.9 < _number(_RESERVED_FOR_REPLY, text) else "overflow"
    if status in (401, 403) or _BAD_KEY.search(text):
        return "key"
    if status == 404:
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


def _retry_after(headers: Mapping[str, str], text: str) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    wait = _WAIT.search(text)
    return float(wait[1]) / (1000 if wait[2] == "ms" else 1) if wait else None


def _number(pattern: re.Pattern[str], text: str) -> int:
    match = pattern.search(re.sub(r"(?<=\d),(?=\d{3})", "", text))
    return int(match[match.lastindex or 0]) if match else 0
