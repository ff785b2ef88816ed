"""langchain-openai's chat model, made to pass the wire format through in both directions.

Its own conversion repairs cut-off arguments into valid calls, drops providers' reasoning fields, and spends 100 ms on
a long history. So it builds the connection and the request's frame, and the messages go by untouched.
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
    """The names of the proxy variables that are set, for a message."""
    known = ("ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY", "OPENAI_PROXY")
    return " or ".join(name for name, value in os.environ.items() if value and name.upper() in known)


class Transport(BaseChatOpenAI):
    @classmethod
    def to(cls, settings: Settings, idle_seconds: float) -> "Transport":
        options: dict[str, Any] = {
            "model": settings.model,
            "base_url": settings.base_url,
            "api_key": settings.api_key.get_secret_value() or "none",
            "timeout": idle_seconds,
            "max_retries": 0,  # ours are shown to the user
            "async_client": object(),  # none is used, and making one would load the certificates again
            "use_responses_api": settings.target.api == "responses",  # or some model names would switch it on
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
        """Each event of the stream, or the one whole reply. Some servers answer a request for a stream with that."""
        # The SDK's own methods walk the arguments type by type, encode them slowly, and build a model of each chunk.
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
