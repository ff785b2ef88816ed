"""A model request, in a form that belongs to no protocol."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from eca.core.records import Call, Image
from eca.models.context.sizing import OVERHEAD_TOKENS, weigh_image, weigh_opaque, weigh_text

Schemas = Sequence[dict[str, Any]]
Part = str | Image

# DeepSeek and Kimi refuse a turn that lacks this key, or whose value is empty.
_REQUIRED_REASONING = {"reasoning_content": " "}


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    parts: tuple[Part, ...]
    calls: tuple[Call, ...] = ()
    opaque: Mapping[str, Any] = field(default_factory=dict)  # the model's reasoning, in its provider's own form
    call_id: str = ""  # of the call that a tool's message answers

    @cached_property
    def converted(self) -> dict[str, Any]:
        """Where a protocol keeps the message in its own form, since every later request sends it again."""
        return {}

    @cached_property
    def text(self) -> str:
        return "\n\n".join(part for part in self.parts if isinstance(part, str))

    @cached_property
    def images(self) -> list[Image]:
        return [part for part in self.parts if isinstance(part, Image)]

    @property
    def weight(self) -> float:
        """The estimated size in tokens."""
        parts = sum(weigh_text(part) if isinstance(part, str) else weigh_image(part) for part in self.parts)
        calls = sum(2 * OVERHEAD_TOKENS + weigh_text(call.arguments) for call in self.calls)
        return OVERHEAD_TOKENS + parts + calls + sum(map(weigh_opaque, self.opaque.values()))

    def extended(self, *parts: Part) -> "Message":
        return replace(self, parts=(*self.parts, *parts))

    def without_reasoning(self) -> "Message":
        opaque = {name: value for name, value in _REQUIRED_REASONING.items() if name in self.opaque}
        return replace(self, opaque=opaque, calls=tuple(each.model_copy(update={"opaque": {}}) for each in self.calls))


@dataclass(frozen=True)
class ModelRequest:
    messages: Sequence[Message]
    tools: Schemas = ()
    internal: bool = False  # made for eca's own use, such as a summary, so the reply is not streamed to the user
    weights: Sequence[float] = ()  # token estimates already computed for the first messages

    @classmethod
    def asking(cls, text: str, tools: Schemas = (), *, internal: bool = False) -> "ModelRequest":
        return cls([Message("user", (text,))], tools, internal)

    @property
    def weight(self) -> int:
        """The estimated size of the request in tokens."""
        rest = (each.weight for each in self.messages[len(self.weights) :])
        return round(weigh_text(json.dumps(self.tools, separators=(",", ":"))) + sum([*self.weights, *rest]))

    @property
    def images(self) -> Iterator[Image]:
        return (image for message in self.messages for image in message.images)

    def cannot_fit_in(self, tokens: int) -> bool:
        """Whether the messages hold more text than any tokenizer could pack into this many tokens."""
        return sum(len(" ".join(each.text.split())) for each in self.messages) > 8 * tokens + 2000

    def without_reasoning(self) -> "ModelRequest":
        return replace(self, messages=[each.without_reasoning() for each in self.messages], weights=())
