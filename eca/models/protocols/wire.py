"""What every protocol needs in order to write a request and to read its cost."""

import base64
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from eca.core.records import Effort, Image

Body = dict[str, Any]


@dataclass(frozen=True)
class WireOptions:
    load: Callable[[str], bytes]  # gives a blob's content
    stream: bool = True
    effort: Effort | None = None
    window: int | None = None  # the model's, if it is known
    reply_tokens: int | None = None  # the user's own limit

    def base64(self, image: Image) -> str:
        return base64.b64encode(self.load(image.blob)).decode()

    def data_url(self, image: Image) -> str:
        return f"data:{image.media_type};base64,{self.base64(image)}"


def reported_cost(usage: Mapping[str, Any]) -> float | None:
    """With the user's own key for the model's provider, OpenRouter's `cost` is only its fee."""
    upstream = (usage.get("cost_details") or {}).get("upstream_inference_cost") if usage.get("is_byok") else None
    costs = [each for each in (usage.get("cost"), upstream) if isinstance(each, int | float)]
    return sum(costs) if costs else None
