"""Provider quirks: the changes to a standard request that some providers need.

A quirk is applied from the start if the endpoint is known to need it. Otherwise it is applied once the endpoint returns
a matching error, which also works through a proxy. The sources are in docs/providers.md.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from eca.core.records import Target
from eca.models.context.request import Message, ModelRequest
from eca.models.protocols import chat, responses

Body = dict[str, Any]
_NEVER = r"(?!)"
_GEMINI = r"^generativelanguage\.googleapis\.com "


class Quirk(NamedTuple):
    target_pattern: str  # matches "HOST MODEL" for the endpoints known to need the quirk
    error_pattern: str  # matches the error that an endpoint returns when it needs the quirk
    fix: Callable[[Body], Body]


def _on_each_reply(fix: Callable[[Message], Message]) -> Callable[[Body], Body]:
    """Turn a fix for one assistant message into a fix for the whole request body."""

    def fix_body(body: Body) -> Body:
        if "messages" not in body:
            return body
        return body | {"messages": [fix(each) if each["role"] == "assistant" else each for each in body["messages"]]}

    return fix_body


def _without(key: str) -> Callable[[Body], Body]:
    return lambda body: {name: value for name, value in body.items() if name != key}


def _with_reasoning(message: Message) -> Message:
    """Add placeholder reasoning to a turn that has none, such as another model's.

    The placeholder is a space, because Kimi is reported to reject an empty string.
    """
    return message | {"reasoning_content": message.get("reasoning_content") or " "}


def _with_signature(message: Message) -> Message:
    """Add the placeholder signature that Google specifies for tool calls made by another model."""
    if not message.get("tool_calls"):
        return message
    first, *rest = message["tool_calls"]
    dummy = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}
    return message | {"tool_calls": [dummy | first, *rest]}


def _without_empty_parameters(body: Body) -> Body:
    def fix(tool: Body) -> Body:
        function = tool.get("function")
        return (
            tool | {"function": _without("parameters")(function)}
            if function and not function["parameters"]["properties"]
            else tool
        )

    return body | {"tools": [fix(tool) for tool in body["tools"]]} if "tools" in body else body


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
    "no reasoning summary": Quirk(_NEVER, r"reasoning[. ]summar|parameter: .?reasoning\b", _without("reasoning")),
    "caching on request": Quirk(
        r"^openrouter\.ai anthropic/", _NEVER, lambda body: body | {"cache_control": {"type": "ephemeral"}}
    ),
}
PROTOCOLS = {"chat": chat, "responses": responses}


def known_for(target: Target) -> list[str]:
    """Name the quirks that this endpoint and model are known to need."""
    return [name for name, quirk in QUIRKS.items() if re.search(quirk.target_pattern, f"{target.host} {target.model}")]


def suggested_by(error: str) -> list[str]:
    """Name the quirks that would fix this error from the endpoint."""
    return [name for name, quirk in QUIRKS.items() if re.search(quirk.error_pattern, error, re.IGNORECASE)]


def wire_body(request: ModelRequest, target: Target, quirks: Iterable[str], *, stream: bool) -> Body:
    """Build the JSON body to send, in the target's protocol and with the named quirks applied."""
    body: Body = {"model": target.model, **PROTOCOLS[target.api].body(request), "stream": stream}
    if stream and target.api == "chat":
        body["stream_options"] = {"include_usage": True}
    for name in quirks:
        body = QUIRKS[name].fix(body)
    return body
