"""Asking the model, and trying again where that can help."""

import random
import time
from collections import Counter
from functools import cached_property

import openai

from eca.core.errors import EcaError
from eca.core.events import Emit, Retrying
from eca.core.harness import Recovery
from eca.core.records import Reply
from eca.core.settings import Settings
from eca.models import chat
from eca.models.draft import Draft
from eca.models.failures import Category, Failure, classify
from eca.models.request import ModelRequest
from eca.models.transport import Transport

_ADVICE: dict[Category, tuple[str, str]] = {
    "rate_limit": ("is limiting requests", "Wait a while"),
    "server_error": ("is failing", "Wait a while, or choose another endpoint"),
    "connection": ("cannot be reached", "Check that it is running and that ECA_BASE_URL is right"),
    "idle_stream": ("timed out", "Check that it is running, or raise recovery.idle_seconds in the harness"),
    "cut_stream": ("sent no whole reply", "Check that ECA_BASE_URL is an OpenAI-compatible API (most end in /v1)"),
    "key": ("refused the key", "Set ECA_API_KEY to a key that it accepts"),
    "credit": ("reports no credit", "Add credit, or choose another endpoint"),
    "not_found": ("found no such model or path", "Check ECA_MODEL and ECA_BASE_URL (most end in /v1)"),
    "refused": ("refused the request", "Mend what it names, or choose another model"),
}
_LONGEST_BACKOFF_SECONDS = 30


class Client:
    def __init__(self, settings: Settings, recovery: Recovery, emit: Emit) -> None:
        self._settings = settings
        self._recovery = recovery
        self._emit = emit

    def ask(self, request: ModelRequest) -> Reply:
        attempts: Counter[Category] = Counter()
        while True:
            try:
                return self._attempt(request)
            except Failure as failure:
                attempts[failure.category] += 1
                self._wait_or_give_up(failure, attempts[failure.category])

    @cached_property
    def _transport(self) -> Transport:
        return Transport.to(self._settings, self._recovery.idle_seconds)

    def _attempt(self, request: ModelRequest) -> Reply:
        draft = Draft(self._emit)
        try:
            chat.read(self._transport.chunks(chat.body(request)), draft)
        except openai.APIError as error:
            raise classify(error) from error
        except (ValueError, TypeError, AttributeError) as error:
            raise Failure("cut_stream", f"the reply could not be read ({error})") from error
        return draft.reply(self._settings.model)

    def _wait_or_give_up(self, failure: Failure, attempt: int) -> None:
        allowed: int = getattr(self._recovery.retries, failure.category, 0)
        backoff = min(self._recovery.first_wait_seconds * 2 ** (attempt - 1), _LONGEST_BACKOFF_SECONDS)
        seconds = failure.retry_after or backoff * random.uniform(1, 1.25)
        problem, remedy = _ADVICE[failure.category]
        message = self._settings.redact(f"{self._settings.public_url} {problem}: {failure}")
        if failure.retry_after and seconds > self._recovery.longest_wait_seconds:
            raise EcaError(f"{message}. It asks for a wait of {seconds:,.0f} s; resume after that.") from failure
        if attempt > allowed:
            raise EcaError(f"{message}. {remedy}, then resume.") from failure
        self._emit(
            Retrying(category=failure.category, message=message, attempt=attempt, attempts=allowed, seconds=seconds)
        )
        time.sleep(seconds)
