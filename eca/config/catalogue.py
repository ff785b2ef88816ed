"""The context windows and prices of hosted models, from the `genai-prices` package. It needs no network."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from eca.core.state import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

# Nobody can serve these themselves, so at an unknown URL they are their maker's, behind a gateway.
_CLOSED_MODEL = re.compile(r"(?:[\w.-]+/)?((?:claude|gemini|grok|gpt-\d|o\d)[\w.-]*)", re.IGNORECASE)


class KnownModel(NamedTuple):
    provider: "Provider"
    model: "ModelInfo"

    @property
    def window(self) -> int | None:
        """OpenAI's window of 400,000 tokens keeps 128,000 of them for the reply."""
        window = self.model.context_window
        return 272_000 if window == 400_000 and "gpt-" in self.model.id else window

    def cost(self, usage: Usage) -> float:
        """In US dollars, at today's list prices."""
        from genai_prices import Usage as Tokens

        tokens = Tokens(
            input_tokens=max(usage.input_tokens, usage.cached_tokens + usage.cache_write_tokens),
            cache_read_tokens=usage.cached_tokens,
            cache_write_tokens=usage.cache_write_tokens,
            output_tokens=usage.output_tokens,
        )
        return float(self.model.calc_price(tokens, self.provider).total_price)


@lru_cache
def look_up(model: str, base_url: str) -> KnownModel | None:
    closed = _CLOSED_MODEL.fullmatch(model)
    if not (closed or base_url.startswith("https:")):
        return None  # and the package, which takes 0.1 s to load, is not imported
    from genai_prices.data_snapshot import get_snapshot

    for name, url in [(model, base_url), *([(closed[1], None)] if closed else [])]:
        with suppress(LookupError):
            return KnownModel(*get_snapshot().find_provider_model(name, None, None, url))
    return None
