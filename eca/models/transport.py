"""A langchain-openai chat model that passes the wire format through unchanged, in both directions.

The library's own message conversion repairs cut-off arguments into valid calls, drops providers' reasoning fields, and
takes 100 ms on a long history. So eca uses the library only for the connection and the request's outer fields.
"""

import json
import os
from collections.abc import Iterator
from typing import Any

import httpx2
from langchain_openai.chat_models.base import BaseChatOpenAI
from openai import Stream
from pydantic_core import to_json

from eca.config.settings import Settings
from eca.core.errors import EcaError


def proxy_variables() -> str:
    """List the names of the proxy variables that are set, for use in an error message."""
    known = ("ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY", "OPENAI_PROXY")
    return " or ".join(name for name, value in os.environ.items() if value and name.upper() in known)


class Transport(BaseChatOpenAI):
    @classmethod
    def from_settings(cls, settings: Settings, idle_seconds: float) -> "Transport":
        options: dict[str, Any] = {
            "model": settings.model,
            "base_url": settings.base_url,
            "api_key": settings.api_key.get_secret_value() or "none",
            "timeout": idle_seconds,
            "max_retries": 0,  # `Client` does the retrying, so that the user sees it
            "async_client": object(),  # unused, and a real one would load the certificates again
            "use_responses_api": settings.target.api == "responses",  # if unset, some model names turn it on
        }
        try:
            return cls(**options)
        except (ValueError, httpx2.InvalidURL) as error:
            if not (variables := proxy_variables()):
                raise
            # The library's own message is not shown, since it may hold the proxy's password.
            raise EcaError(
                f"The proxy in {variables} cannot be used. Give a URL such as http://HOST:PORT or socks5://HOST:PORT, "
                "or unset it, then resume."
            ) from error

    def exchange(self, body: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """Send a request, and yield each event of the response stream.

        A reply that is not streamed is yielded as one event. Some servers send such a reply even when asked to stream.
        """
        # The SDK's typed methods are slow: they walk and encode the arguments by type, and build a model per chunk.
        stream = self.root_client.post(
            "/responses" if self.use_responses_api else "/chat/completions",
            content=to_json(self._get_request_payload([]) | body),
            options={"security": {"bearer_auth": True}},
            cast_to=object,
            stream=True,
            stream_cls=Stream[object],
        )
        with stream:
            if body["stream"] and "application/json" not in stream.response.headers.get("content-type", ""):
                yield from stream
            else:
                yield json.loads(stream.response.read())
