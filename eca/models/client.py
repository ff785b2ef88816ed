"""Sends model requests, and retries the failures that may be temporary."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import cached_property, lru_cache

from eca.config.harness import RecoveryGene
from eca.config.settings import Settings
from eca.core.errors import EcaError, suggest
from eca.core.events import Emit, Notice, Retrying
from eca.core.images import MAX_IMAGES
from eca.core.records import Reply
from eca.core.state import Usage
from eca.core.text import duration, join_names, valid_unicode
from eca.models.context.sizing import weigh_text
from eca.models.draft import Draft
from eca.models.failures import ADVICE, Category, Failure
from eca.models.messages import ModelRequest
from eca.models.protocols import quirks
from eca.models.protocols.wire import WireOptions
from eca.models.transport import Transport, proxy_variables

# What the user must know of, when one of these quirks turns out to be needed.
_LOSSES = {
    quirks.NO_IMAGES: "{model} cannot see images, so it is told only their names. Use another --model to show them.",
    quirks.NO_EFFORT: "{model} takes no --effort at this endpoint, so that is left out.",
}
_MAX_BACKOFF_SECONDS = 30
_MAX_LIMIT_WAITS = 100
_MAX_LIMIT_SECONDS = 32 * 24 * 3600


def wire_options(
    settings: Settings, window: int | None = None, load: Callable[[str], bytes] = lambda name: b""
) -> WireOptions:
    """`load` gives a blob's content. Every request sends its images again, so they are kept in memory."""
    reply_tokens = limit if isinstance(limit := settings.extra_body.get("max_tokens"), int) else None
    window = window or settings.window
    return WireOptions(lru_cache(MAX_IMAGES)(load), settings.stream, settings.effort, window, reply_tokens)


class Client:
    """Sends requests to one model endpoint, with retries."""

    def __init__(
        self,
        settings: Settings,
        recovery: RecoveryGene,
        emit: Emit,
        options: WireOptions | None = None,
        learned_quirks: Iterable[str] = (),
        stop: threading.Event | None = None,
    ) -> None:
        """Setting `stop` ends a wait as Ctrl-C would."""
        self._settings, self._recovery, self._emit, self._stop = settings, recovery, emit, stop or threading.Event()
        self._options = options or wire_options(settings)
        self._quirks = list(dict.fromkeys([*quirks.known_for(settings.target), *learned_quirks]))
        self._warnings: list[str] = []  # for the next reply
        self._overflows = 0
        self._has_warned = False

    def close(self) -> None:
        if "_transport" in vars(self):
            self._transport.close()

    def ask(self, request: ModelRequest) -> Reply:
        """Send a request and return the model's reply, retrying temporary failures.

        A context overflow is returned as a reply with the fault `overflow`, since only a smaller request can help.
        """
        attempts: Counter[Category] = Counter()
        sent = request
        while True:
            try:
                reply = self._with_usage(self._with_request_details(self._attempt(sent), sent), sent)
            except Failure as failure:
                if failure.category == "overflow":
                    return self._overflow_reply(failure, request)
                if failure.category == "stale_reasoning" and sent is request:
                    sent = request.without_reasoning()
                elif not self._enable_quirks(failure, sent):
                    attempts[failure.category] += 1
                    self._wait_or_give_up(failure, attempts[failure.category])
            else:
                reply.forgot_reasoning = sent is not request
                reply.warnings, self._warnings = [*self._warnings, *reply.warnings], []
                return reply

    @cached_property
    def _transport(self) -> Transport:
        return Transport(self._settings, self._recovery.idle_seconds)

    def _attempt(self, request: ModelRequest) -> Reply:
        settings, transport = self._settings, self._transport
        body = quirks.wire_body(request, settings.target, self._quirks, self._options) | settings.extra_body
        draft = Draft((lambda event: None) if request.internal else self._emit)
        try:
            with closing(transport.exchange(body)) as events:
                quirks.PROTOCOLS[settings.target.api].read(events, draft)
            return draft.reply(settings.target)
        except Failure as failure:
            if failure.category != "malformed":
                raise
            return Reply(target=settings.target, fault="malformed")  # the server could not parse the model's call
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            raise Failure("cut_stream", f"the reply could not be read ({error})") from error

    def _enable_quirks(self, failure: Failure, request: ModelRequest) -> bool:
        """Enable the quirks that the endpoint's error calls for, and return whether any was new.

        Each quirk is enabled only once, so the retries that this causes are bounded.
        """
        suggested = quirks.suggested_by(failure.body)
        if quirks.NO_IMAGES in suggested and any(request.images):  # servers give this refusal all sorts of statuses
            needed = [quirks.NO_IMAGES]
        else:
            needed = [name for name in suggested if name != quirks.NO_IMAGES and failure.category == "refused"]
        new = [name for name in needed if name not in self._quirks]
        if all(name in quirks.IMAGE_LIMITS for name in new):  # try one limit at a time, the highest first
            new = new[:1]
        self._quirks += new
        for warning in (_LOSSES[name].format(model=self._settings.model) for name in new if name in _LOSSES):
            self._warnings.append(warning)
            self._emit(Notice(type="warning", text=warning))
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
        reply.usage.cost = self._settings.cost_of(reply.usage)
        return reply

    def _overflow_reply(self, failure: Failure, request: ModelRequest) -> Reply:
        if not request.internal:
            self._overflows += 1
            self._announce_retry(failure, self._overflows, seconds=0)
        return self._with_request_details(
            Reply(target=self._settings.target, fault="overflow", window=failure.window), request
        )

    def _with_request_details(self, reply: Reply, request: ModelRequest) -> Reply:
        options = self._options
        reply.quirks, reply.weight = list(self._quirks), request.weight
        reply.streamed, reply.effort = options.stream, options.effort
        reply.known_window = options.window if reply.target.api == "anthropic" else None
        return reply

    def _wait_or_give_up(self, failure: Failure, attempt: int) -> None:
        backoff = min(self._recovery.first_wait_seconds * 2 ** (attempt - 1), _MAX_BACKOFF_SECONDS)
        seconds = failure.retry_after or backoff * random.uniform(1, 1.25)
        self._announce_retry(failure, attempt, seconds)
        # Go by the clock, since a sleep does not count the time for which a laptop is suspended.
        until = time.time() + seconds
        while (left := until - time.time()) > 0:
            if self._stop.wait(min(left, _MAX_BACKOFF_SECONDS)):
                raise KeyboardInterrupt

    def _announce_retry(self, failure: Failure, attempt: int, seconds: float) -> None:
        """Emit a `Retrying` event, or raise if no retries are left or the wait would be too long."""
        allowed: int = getattr(self._recovery.retries, failure.category, 0)
        if not failure.may_retry and failure.category != "overflow":
            allowed = 0
        longest = self._recovery.longest_wait_seconds
        has_reset_time = failure.category in ("quota", "rate_limit") and failure.retry_after is not None
        if has_reset_time and self._settings.wait_for_limit:
            allowed, longest = _MAX_LIMIT_WAITS, _MAX_LIMIT_SECONDS
        problem = f"{self._settings.public_url} {ADVICE[failure.category][0]}: {failure}"
        message = self._settings.redact(valid_unicode(problem)).rstrip(".")
        if attempt > allowed or seconds > longest:
            raise EcaError(f"{message}. {self._remedy(failure, has_reset_time)}") from failure
        self._emit(
            Retrying(category=failure.category, message=message, attempt=attempt, attempts=allowed, seconds=seconds)
        )

    def _remedy(self, failure: Failure, has_reset_time: bool) -> str:
        remedy = ADVICE[failure.category][1].format(key_variable=self._settings.key_variable)
        if failure.retry_after and (has_reset_time or failure.retry_after > self._recovery.longest_wait_seconds):
            waiting = ", or now with --wait-for-limit" if has_reset_time and not self._settings.wait_for_limit else ""
            return f"It asks for a wait of {duration(failure.retry_after)}. Resume after that{waiting}."
        if failure.category == "connection" and (variables := proxy_variables()):
            remedy += f". Also check the proxy in {variables}, or list the host in NO_PROXY"
        model = self._settings.model
        if failure.category == "not_found" and (models := self._transport.models()) and model not in models:
            listed = valid_unicode(f"Its models are: {join_names(models, 40)}.{suggest(model, models)}")
            return f"{listed} Resume with --model NAME."
        return f"{remedy}, then resume."
