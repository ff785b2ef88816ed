"""Provider quirks: the changes to a standard request that some providers need.

A quirk is applied from the start if the endpoint is known to need it. Otherwise it is applied once the endpoint returns
a matching error, which also works through a proxy. The sources are in docs/providers.md.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

from eca.core.records import Target
from eca.models.messages import ModelRequest, Part
from eca.models.protocols import anthropic, chat, responses
from eca.models.protocols.wire import Body, WireOptions

NO_IMAGES, NO_EFFORT = "no images", "no effort"
# For an endpoint that takes few images in a request. They are tried in this order.
IMAGE_LIMITS = {"four images": 4, "one image": 1}
_TOO_MANY_IMAGES = r"too many images|at most \d+ image|number of images.{0,40}exceed"
_NOT_SHOWN_AGAIN = "[No longer shown, as this model takes few images at once.]"
_NOT_SHOWN = "[This model cannot see images. Say so if the task depends on this one.]"
_THINKING_TOKENS = {"low": 2048, "medium": 8192, "high": 16_000}
_MIN_THINKING_TOKENS = 1024
_SHORT_REPLY_TOKENS = 4096
_NEVER = r"(?!)"
_GEMINI = r"^generativelanguage\.googleapis\.com "


class Quirk(NamedTuple):
    target_pattern: str  # matches "HOST MODEL" for the endpoints known to need the quirk
    error_pattern: str  # matches the error that an endpoint returns when it needs the quirk
    fix: Callable[[Body], Body]


def _on_each_reply(fix: Callable[[Body], Body]) -> Callable[[Body], Body]:
    """Turn a fix for one assistant message into a fix for the whole request body."""

    def fix_body(body: Body) -> Body:
        if "messages" not in body:
            return body
        return body | {"messages": [fix(each) if each["role"] == "assistant" else each for each in body["messages"]]}

    return fix_body


def _without(key: str) -> Callable[[Body], Body]:
    return lambda body: {name: value for name, value in body.items() if name != key}


def _with_reasoning(message: Body) -> Body:
    """Add placeholder reasoning to a turn that has none, such as another model's.

    The placeholder is a space, because Kimi is reported to reject an empty string.
    """
    return message | {"reasoning_content": message.get("reasoning_content") or " "}


def _with_signature(message: Body) -> Body:
    """Add the placeholder signature that Google specifies for tool calls made by another model."""
    if not message.get("tool_calls"):
        return message
    first, *rest = message["tool_calls"]
    dummy = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}
    return message | {"tool_calls": [dummy | first, *rest]}


def _without_empty_parameters(body: Body) -> Body:
    def fix(tool: Body) -> Body:
        function = tool.get("function")
        if function and not function["parameters"]["properties"]:
            return tool | {"function": _without("parameters")(function)}
        return tool

    return body | {"tools": [fix(tool) for tool in body["tools"]]} if "tools" in body else body


def _without_reasoning_setting(name: str) -> Callable[[Body], Body]:
    def fix(body: Body) -> Body:
        rest = _without(name)(body.get("reasoning", {}))
        return _without("reasoning")(body) | ({"reasoning": rest} if rest else {})

    return fix


def _without_effort(body: Body) -> Body:
    return _without("reasoning_effort")(_without("output_config")(_without_reasoning_setting("effort")(body)))


def _with_thinking_budget(body: Body) -> Body:
    """Claude's older models take a number of tokens for thinking, in place of an effort."""
    effort = body.get("output_config", {}).get("effort")
    body = _without("thinking")(_without("output_config")(body))
    budget = min(_THINKING_TOKENS.get(effort, 0), body.get("max_tokens", 0) // 2)
    return body | {"thinking": {"type": "enabled", "budget_tokens": budget}} if budget >= _MIN_THINKING_TOKENS else body


def _with_short_replies(body: Body) -> Body:
    return body | {"max_tokens": min(body["max_tokens"], _SHORT_REPLY_TOKENS)} if "max_tokens" in body else body


def _with_reply_after_results(body: Body) -> Body:
    messages: list[Body] = []
    for each in body.get("messages", ()):
        if each["role"] == "user" and messages and messages[-1]["role"] == "tool":
            messages.append({"role": "assistant", "content": "(looking)"})
        messages.append(each)
    return body | {"messages": messages} if messages else body


def _without_cache_control(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key: each if key == "input" else _without_cache_control(each)
            for key, each in value.items()
            if key != "cache_control"
        }
    return list(map(_without_cache_control, value)) if isinstance(value, list) else value


# They are applied in this order.
QUIRKS = {
    "reasoning on every turn": Quirk(
        r"^api\.(deepseek\.com|moonshot\.(ai|cn)) ",
        r"reasoning_content.{0,40}(must be passed back|is missing)|missing .?reasoning_content",
        _on_each_reply(_with_reasoning),
    ),
    "a signature on every call": Quirk(_GEMINI, r"missing a thought_signature", _on_each_reply(_with_signature)),
    "no null content": Quirk(
        _GEMINI,
        r"content parts, got: null",
        _on_each_reply(lambda message: message if message["content"] else _without("content")(message)),
    ),
    "no empty parameters": Quirk(_GEMINI, r"should be non-empty for OBJECT", _without_empty_parameters),
    "no stream options": Quirk(_NEVER, r"stream_options", _without("stream_options")),
    "no encrypted reasoning": Quirk(_NEVER, r"encrypted content is not supported", _without("include")),
    "no reasoning summary": Quirk(_NEVER, r"reasoning[. ]summar", _without_reasoning_setting("summary")),
    "no reasoning settings": Quirk(_NEVER, r"parameter: .?reasoning\b(?!\.)", _without("reasoning")),
    "short replies": Quirk(_NEVER, r"max_tokens: \d+ > \d+|max_tokens.{0,40}(too large|must be)", _with_short_replies),
    "a budget for thinking": Quirk(
        _NEVER,
        r"adaptive thinking is not supported|thinking\.(type|adaptive|display)|'adaptive'",
        _with_thinking_budget,
    ),
    NO_EFFORT: Quirk(
        _NEVER, r"reasoning[_.]?effort|effort parameter|output_config|not support thinking", _without_effort
    ),
    "no cache breakpoints": Quirk(_NEVER, r"cache_control", _without_cache_control),
    "no user message after a result": Quirk(
        r"^api\.mistral\.ai ", r"role .?user.? after role .?tool", _with_reply_after_results
    ),
    NO_IMAGES: Quirk(
        _NEVER,
        r"(not|n't) support(s|ed)? (image|vision|multimodal)|image.{0,40}(not|only) supported|support image input"
        r"|not a multi-?modal|unknown variant .image_url|missing data required for image|content must be a string",
        lambda body: body,  # `wire_body` takes the images out before the body is built
    ),
    **dict.fromkeys(IMAGE_LIMITS, Quirk(_NEVER, _TOO_MANY_IMAGES, lambda body: body)),
    "caching on request": Quirk(
        r"^openrouter\.ai anthropic/", _NEVER, lambda body: body | {"cache_control": {"type": "ephemeral"}}
    ),
}
PROTOCOLS = {"chat": chat, "responses": responses, "anthropic": anthropic}


def known_for(target: Target) -> list[str]:
    """Name the quirks that this endpoint and model are known to need."""
    return [name for name, quirk in QUIRKS.items() if re.search(quirk.target_pattern, f"{target.host} {target.model}")]


def suggested_by(error: str) -> list[str]:
    """Name the quirks that would fix this error from the endpoint."""
    return [name for name, quirk in QUIRKS.items() if re.search(quirk.error_pattern, error, re.IGNORECASE)]


def wire_body(request: ModelRequest, target: Target, quirks: Collection[str], options: WireOptions) -> Body:
    """Build the JSON body to send, in the target's protocol and with the named quirks applied."""
    if NO_IMAGES in quirks:
        request = _with_latest_images(request, 0, _NOT_SHOWN)
    elif limits := [IMAGE_LIMITS[name] for name in quirks if name in IMAGE_LIMITS]:
        request = _with_latest_images(request, min(limits), _NOT_SHOWN_AGAIN)
    body: Body = {"model": target.model, **PROTOCOLS[target.api].body(request, options), "stream": options.stream}
    for name in (name for name in QUIRKS if name in quirks):
        body = QUIRKS[name].fix(body)
    return body


def _with_latest_images(request: ModelRequest, most: int, note: str) -> ModelRequest:
    to_drop, numbers = len(list(request.images)) - most, count()

    def shown(part: Part) -> Part:
        return part if isinstance(part, str) or next(numbers) >= to_drop else note

    return replace(request, messages=[replace(each, parts=tuple(map(shown, each.parts))) for each in request.messages])
