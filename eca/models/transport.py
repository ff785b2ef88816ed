"""langchain-openai's chat model, made to pass the wire format through in both directions.

Left to itself it repairs cut-off arguments into valid calls, drops providers' reasoning fields, and spends 100 ms on
converting a long history. The hooks used here are not public, so a test pins each.
"""

from collections.abc import Iterator
from typing import Any

from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai.chat_models.base import BaseChatOpenAI

from eca.core.settings import Settings


class Transport(BaseChatOpenAI):
    @classmethod
    def to(cls, settings: Settings, idle_seconds: float) -> "Transport":
        options: dict[str, Any] = {
            "model": settings.model,
            "base_url": settings.base_url,
            "api_key": settings.api_key.get_secret_value() or "none",
            "timeout": idle_seconds,
            "max_retries": 0,  # ours are shown to the user
            "stream_usage": True,
            "use_responses_api": False,  # or some model names would switch it on
        }
        return cls(**options)

    def chunks(self, body: dict[str, Any]) -> Iterator[dict[str, Any]]:
        for chunk in self._stream([], extra_body=body):
            yield (chunk.generation_info or {})["wire"]

    def _convert_chunk_to_generation_chunk(
        self, chunk: dict[str, Any], default_chunk_class: type, base_generation_info: dict[str, Any] | None
    ) -> ChatGenerationChunk:
        return ChatGenerationChunk(message=AIMessageChunk(content=""), generation_info={"wire": chunk})
