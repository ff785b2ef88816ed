"""The HTTP connection to a model's endpoint, which stays open from one request to the next."""

import json
import os
import threading
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import ExitStack, suppress
from importlib.metadata import version
from typing import Any

import httpx2
from pydantic_core import to_json
from socksio import SOCKSError

from eca.config.providers import PATHS, is_azure, is_openai, url_for
from eca.config.settings import Settings
from eca.core.errors import EcaError
from eca.models.failures import Failure, from_body

MAX_REPLY_BYTES = 64 * 2**20  # a stream takes about 300 bytes for each token
_KEEP_ALIVE_SECONDS = 120
_DRAIN_SECONDS = 0.05
_LIST_SECONDS = 10
_ANTHROPIC_VERSION = "2026-10-21"  # as in its SDK
_COMPATIBLE_VERSION = "2023-06-01"  # which other servers of that protocol know
_OPENAI_VARIABLES = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


def proxy_variables() -> str:
    """List the names of the proxy variables that are set, for use in an error message."""
    known = ("ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY")
    return " or ".join(name for name, value in os.environ.items() if value and name.upper() in known)


class Transport:
    def __init__(self, settings: Settings, idle_seconds: float) -> None:
        self._settings, self._idle_seconds = settings, idle_seconds
        headers = headers_for(settings)
        try:
            self._http = httpx2.Client(
                headers=headers,
                timeout=idle_seconds,
                limits=httpx2.Limits(keepalive_expiry=_KEEP_ALIVE_SECONDS),
                # At a redirect to another host, httpx drops only the Authorization header.
                follow_redirects=headers.keys().isdisjoint(("x-api-key", "api-key")),
            )
        except (ValueError, httpx2.InvalidURL) as error:
            if not (variables := proxy_variables()):
                raise
            # The library's own message is not shown, since it may hold the proxy's password.
            raise EcaError(
                f"The proxy in {variables} cannot be used. Give a URL such as http://HOST:PORT or socks5://HOST:PORT, "
                "or unset it, then resume."
            ) from error

    def close(self) -> None:
        self._http.close()

    def models(self) -> list[str]:
        """The names of the endpoint's models, or none if it does not list them."""
        url = httpx2.URL(url_for(self._settings.base_url, "/models"))
        url = url.copy_add_param("limit", 1000) if self._settings.target.api == "anthropic" else url
        with (
            suppress(httpx2.HTTPError, SOCKSError, Failure, ValueError, LookupError, TypeError),
            self._http.stream("GET", url, timeout=_LIST_SECONDS) as response,
        ):
            return sorted(str(each["id"]) for each in json.loads(_read(response))["data"])
        return []

    def exchange(self, body: dict[str, Any]) -> Generator[dict[str, Any]]:
        """Send a request, and yield each event of the response stream.

        A reply that is not streamed is yielded as one event. Some servers send such a reply even when asked to stream.
        """
        url, has_begun = url_for(self._settings.base_url, PATHS[self._settings.target.api]), False
        try:
            with ExitStack() as stack:
                response = stack.enter_context(self._http.stream("POST", url, content=to_json(body)))
                has_begun = True
                if not response.is_success:
                    raise _failure_of(response)
                if body["stream"] and "application/json" not in response.headers.get("content-type", ""):
                    yield from _events(response, stack)
                else:
                    yield json.loads(_read(response))
        except httpx2.TimeoutException as error:
            raise Failure("idle_stream", f"no data arrived for {self._idle_seconds:g} s") from error
        except SOCKSError as error:
            raise Failure("connection", f"the proxy did not answer as SOCKS5 ({error})") from error
        except httpx2.SSEError as error:
            raise _too_large() from error
        except httpx2.HTTPError as error:
            raise Failure("cut_stream" if has_begun else "connection", str(error) or type(error).__name__) from error


def headers_for(settings: Settings) -> dict[str, str]:
    key, target = settings.api_key.get_secret_value(), settings.target
    headers = {"Content-Type": "application/json", "User-Agent": f"eca/{version('eca')}"}
    if target.api == "anthropic" and target.host == "api.anthropic.com":
        headers["anthropic-version"] = _ANTHROPIC_VERSION
    elif target.api == "anthropic":  # such servers differ in which header they read the key from
        headers |= {"anthropic-version": _COMPATIBLE_VERSION, "x-api-key": key or "none"}
    elif is_azure(target.host):
        headers["api-key"] = key
    elif is_openai(target.host):
        headers |= {header: os.environ[name] for header, name in _OPENAI_VARIABLES.items() if os.environ.get(name)}
    return headers | {"Authorization": f"Bearer {key or 'none'}"}


def _events(response: httpx2.Response, stack: ExitStack) -> Iterator[dict[str, Any]]:
    response.headers["content-type"] = "text/event-stream"  # some servers leave it out
    events, size = iter(httpx2.EventSource(response, MAX_REPLY_BYTES)), 0
    for event in events:
        if (size := size + len(event.data) + 1) > MAX_REPLY_BYTES:
            raise _too_large()
        if event.data.startswith("[DONE]"):
            return _drain(events, stack.pop_all())
        if event.data.strip():
            yield json.loads(event.data)
    return None


def _drain(events: Iterator[object], response: ExitStack) -> None:
    """Read to the end, or the connection cannot be used again. Do not wait for a server that keeps the stream open."""

    def read() -> None:
        with suppress(httpx2.HTTPError, OSError), response:
            deque(events, maxlen=0)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    reader.join(_DRAIN_SECONDS)


def _read(response: httpx2.Response) -> bytes:
    data = bytearray()
    for piece in response.iter_bytes():
        data += piece
        if len(data) > MAX_REPLY_BYTES:
            raise _too_large()
    return bytes(data)


def _failure_of(response: httpx2.Response) -> Failure:
    body: object = _read(response).decode(errors="replace")
    with suppress(ValueError, RecursionError):
        body = json.loads(str(body))
    if response.is_redirect:
        body = "it redirects to another address, which is not given the key"
    return from_body(body or response.reason_phrase, response.status_code, response.headers)


def _too_large() -> Failure:
    return Failure("too_large", f"the reply passed {MAX_REPLY_BYTES // 2**20} MB")
