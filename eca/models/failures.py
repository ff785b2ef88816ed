"""Sorting an endpoint's failures into those worth another try and those that the user must mend."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Literal

import openai

from eca.core.text import one_line

Category = Literal[
    "rate_limit", "server_error", "connection", "idle_stream", "cut_stream", "key", "credit", "not_found", "refused"
]

_NO_CREDIT = re.compile(r"insufficient_quota|insufficient (balance|credits)|credit balance is too low", re.IGNORECASE)
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key not valid|pass a valid API key", re.IGNORECASE)


class Failure(Exception):
    def __init__(self, category: Category, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.category: Category = category
        self.retry_after = retry_after


def classify(error: openai.APIError) -> Failure:
    if isinstance(error, openai.APITimeoutError):
        return Failure("idle_stream", "it stopped responding")
    if isinstance(error, openai.APIConnectionError):
        return Failure("connection", str(_root_cause(error)) or "the connection failed")
    if isinstance(error, openai.APIStatusError):
        return from_body(error.body or error.message, error.status_code, error.response.headers)
    return from_body(error.body or error.message)


def from_body(body: object, status: int | None = None, headers: Mapping[str, str] | None = None) -> Failure:
    """An error object. One that came under HTTP 200 has no `status`, and may carry it as its code."""
    details = _details(body)
    if status is None:
        code = str(details.get("code"))
        status = int(code) if code.isdecimal() else 500
    message = f"{one_line(str(details.get('message') or body), 500)} (HTTP {status})"
    return Failure(_category(status, str(body)), message, _retry_after(headers or {}))


def _category(status: int, text: str) -> Category:
    if status == 402 or _NO_CREDIT.search(text):
        return "credit"
    if status in (401, 403) or _BAD_KEY.search(text):
        return "key"
    if status == 404:
        return "not_found"
    if status == 429:
        return "rate_limit"
    return "server_error" if status >= 500 or status in (408, 409) else "refused"


def _details(body: object) -> Mapping[str, object]:
    if isinstance(body, list) and body:  # Gemini wraps its error in a list
        body = body[0]
    if isinstance(body, dict) and isinstance(body.get("error"), dict):
        body = body["error"]
    return body if isinstance(body, dict) else {}


def _retry_after(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def _root_cause(error: BaseException) -> BaseException:
    return _root_cause(error.__cause__) if error.__cause__ else error
