"""Sends model requests, and retries the failures that may be temporary."""

import random
import time
from collections import Counter
from functools import cached_property

import httpx2
import openai
from socksio import SOCKSError

from eca.config.harness import RecoveryGene
from eca.config.settings import Settings
from eca.core.errors import EcaError
from eca.core.events import Emit, Notice, Retrying
from eca.core.records import Reply
from eca.core.state import Usage
from eca.core.text import valid_unicode
from eca.models.context.request import ModelRequest
from eca.models.context.sizing import weigh_text
from eca.models.draft import Draft
from eca.models.failures import Category, Failure, from_body
from eca.models.protocols import quirks
from eca.models.transport import Transport, proxy_variables

# For each category of failure: what went wrong, and what the user should do if retrying does not help.
_ADVICE: dict[Category, tuple[str, str]] = {
    "rate_limit": ("is limiting the rate of requests", "Wait a while"),
    "server_error": ("is failing", "Wait a while, or choose another endpoint"),
    "connection": ("cannot be reached", "Check that it is running and that ECA_BASE_URL is right"),
    "idle_stream": ("timed out", "Check that it is running, or raise recovery.idle_seconds in the harness"),
    "cut_stream": (
        "did not send a complete reply",
        "Check that ECA_BASE_URL is an OpenAI-compatible API (most end in /v1)",
    ),
    "overflow": ("says the request exceeds the context window", "Set the window's size with --context-window"),
    "key": ("refused access", "Set ECA_API_KEY to a key that may use this model"),
    "credit": ("reports no credit", "Add credit, or choose another endpoint"),
    "not_found": ("found no such model or path", "Check ECA_MODEL, --api and ECA_BASE_URL (most end in /v1)"),
    "refused": ("refused the request", "Fix the problem that it reports, or choose another model"),
}
_MAX_BACKOFF_SECONDS = 30


class Client:
    """Sends requests to one model endpoint, with retries."""

    def __init__(self, settings: Settings, recovery: RecoveryGene, emit: Emit) -> None:
        self._settings = settings
        self._recovery = recovery
        self._emit = emit
        self._quirks = quirks.known_for(settings.target)
        self._overflows = 0
        self._has_warned = False

    def ask(self, request: ModelRequest) -> Reply:
        """Send a request and return the model's reply, retrying temporary failures.

        A context overflow is returned as a reply with the fault `overflow`, since only a smaller request can help.
        """
        attempts: Counter[Category] = Counter()
        while True:
            try:
                return self._with_usage(self._with_request_details(self._attempt(request), request), request)
            except Failure as failure:
                if failure.category == "overflow":
                    return self._overflow_reply(failure, request)
                if not self._enable_quirks(failure):
                    attempts[failure.category] += 1
                    self._wait_or_give_up(failure, attempts[failure.category])

    @cached_property
    def _transport(self) -> Transport:
        return Transport.from_settings(self._settings, self._recovery.idle_seconds)

    def _attempt(self, request: ModelRequest) -> Reply:
        settings, transport = self._settings, self._transport
        body = quirks.wire_body(request, settings.target, self._quirks, stream=settings.stream) | settings.extra_body
        draft = Draft((lambda event: None) if request.internal else self._emit)
        try:
            quirks.PROTOCOLS[settings.target.api].read(transport.exchange(body), draft)
            return draft.reply(settings.target)
        except (openai.APITimeoutError, httpx2.TimeoutException) as error:
            raise Failure("idle_stream", f"no data arrived for {self._recovery.idle_seconds:g} s") from error
        except openai.APIStatusError as error:
            raise from_body(error.body or error.message, error.status_code, error.response.headers) from error
        except openai.APIConnectionError as error:
            raise Failure("cut_stream" if draft.has_begun else "connection", str(error.__cause__ or error)) from error
        except SOCKSError as error:
            raise Failure("connection", f"the proxy did not answer as SOCKS5 ({error})") from error
        except openai.APIError as error:
            raise from_body(error.body or error.message) from error
        except (httpx2.HTTPError, ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            raise Failure("cut_stream", f"the reply could not be read ({error})") from error

    def _enable_quirks(self, failure: Failure) -> bool:
        """Enable the quirks that the endpoint's error calls for, and return whether any was new.

        Each quirk is enabled only once, so the retries that this causes are bounded.
        """
        needed = quirks.suggested_by(failure.body) if failure.category == "refused" else []
        new = [name for name in needed if name not in self._quirks]
        self._quirks += new
        return bool(new)

    def _with_usage(self, reply: Reply, request: ModelRequest) -> Reply:
        """Complete the reply's token counts and cost, and warn if the endpoint seems to truncate requests."""
        if not request.internal:
            self._overflows = 0
        counted = reply.usage.input_tokens
        if not counted:  # estimate, so that budgets work even if the endpoint reports no usage
            written = "".join([reply.text, reply.reasoning, *(call.arguments for call in reply.calls)])
            reply.usage = Usage(input_tokens=reply.weight, output_tokens=round(weigh_text(written)), estimated=True)
        elif counted > reply.weight / 2 or not request.cannot_fit_in(counted):
            reply.counted = counted
        elif not self._has_warned:
            self._has_warned = True
            reply.warnings = [
                f"The endpoint counted {counted:,} tokens in a request of about {reply.weight:,}, so it may be "
                "silently truncating the context. Enlarge its window (for Ollama, OLLAMA_CONTEXT_LENGTH), and give "
                "the size with --context-window."
            ]
            self._emit(Notice(type="warning", text=reply.warnings[0]))
        if price := self._settings.price:
            reply.usage.cost = price.of(reply.usage)
        return reply

    def _overflow_reply(self, failure: Failure, request: ModelRequest) -> Reply:
        if not request.internal:
            self._overflows += 1
            self._announce_retry(failure, self._overflows, seconds=0)
        return self._with_request_details(
            Reply(target=self._settings.target, fault="overflow", window=failure.window), request
        )

    def _with_request_details(self, reply: Reply, request: ModelRequest) -> Reply:
        reply.quirks, reply.streamed, reply.weight = list(self._quirks), self._settings.stream, request.weight
        return reply

    def _wait_or_give_up(self, failure: Failure, attempt: int) -> None:
        backoff = min(self._recovery.first_wait_seconds * 2 ** (attempt - 1), _MAX_BACKOFF_SECONDS)
        seconds = failure.retry_after or backoff * random.uniform(1, 1.25)
        self._announce_retry(failure, attempt, seconds)
        time.sleep(seconds)

    def _announce_retry(self, failure: Failure, attempt: int, seconds: float) -> None:
        """Emit a `Retrying` event, or raise if no retries are left or the wait would be too long."""
        allowed: int = getattr(self._recovery.retries, failure.category, 0)
        problem, remedy = _ADVICE[failure.category]
        if failure.category == "connection" and (variables := proxy_variables()):
            remedy += f". Also check the proxy in {variables}, or list the host in NO_PROXY"
        message = self._settings.redact(valid_unicode(f"{self._settings.public_url} {problem}: {failure}")).rstrip(".")
        if attempt > allowed:
            raise EcaError(f"{message}. {remedy}, then resume.") from failure
        if seconds > self._recovery.longest_wait_seconds:
            raise EcaError(f"{message}. It asks for a wait of {seconds:,.0f} s; resume after that.") from failure
        self._emit(
            Retrying(category=failure.category, message=message, attempt=attempt, attempts=allowed, seconds=seconds)
        )
