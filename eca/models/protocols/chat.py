"""The Chat Completions protocol, including the ways in which providers deviate from it."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from eca.core.records import Call
from eca.core.state import Usage
from eca.models.draft import Draft, DraftCall
from eca.models.failures import from_body
from eca.models.messages import Message, ModelRequest, Part
from eca.models.protocols.finish_reasons import classify
from eca.models.protocols.wire import Body, WireOptions, reported_cost

_REASONING_FIELDS = ("reasoning_content", "reasoning")


def body(request: ModelRequest, options: WireOptions) -> Body:
    """Build the fields of the request body that are specific to this protocol."""
    fields = {
        "tools": [{"type": "function", "function": schema} for schema in request.tools],
        "reasoning_effort": options.effort,
        "stream_options": options.stream and {"include_usage": True},
    }
    return {"messages": list(_messages(request, options)), **{name: value for name, value in fields.items() if value}}


def _messages(request: ModelRequest, options: WireOptions) -> Iterator[Body]:
    """A tool's message cannot hold an image, so the images of a turn's results follow in a user message."""
    images: list[Part] = []
    for message in request.messages:
        if images and message.role != "tool":
            yield {"role": "user", "content": _content(images, options)}
            images = []
        if "chat" not in message.converted:
            message.converted["chat"] = _message(message, options)
        yield message.converted["chat"]
        if message.images and message.role == "tool":
            images += (part for image in message.images for part in (image.name, image))
    if images:
        yield {"role": "user", "content": _content(images, options)}


def _message(message: Message, options: WireOptions) -> Body:
    if message.role == "assistant":
        calls = {"tool_calls": list(map(_call, message.calls))} if message.calls else {}
        return {"role": "assistant", "content": message.text or None, **message.opaque, **calls}
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
    return {"role": message.role, "content": _content(message.parts, options) if message.images else message.text}


def _content(parts: Iterable[Part], options: WireOptions) -> list[Body]:
    return [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "image_url", "image_url": {"url": options.data_url(part)}}
        for part in parts
    ]


def _call(call: Call) -> Body:
    function = {"name": call.name, "arguments": call.arguments}
    return {"id": call.id, "type": "function", "function": function, **call.opaque}


def read(chunks: Iterable[Mapping[str, Any]], draft: Draft) -> None:
    """Fill the draft from a stream's chunks. A completion that was not streamed is read as a single chunk."""
    reasoning: dict[str, list[str]] = {}
    calls_by_index: dict[int | None, DraftCall] = {}
    for chunk in chunks:
        choice = (chunk.get("choices") or [{}])[0]
        if error := chunk.get("error") or choice.get("error"):
            raise from_body(error)
        if usage := chunk.get("usage") or choice.get("usage"):
            draft.usage = _usage(usage)
        delta = choice.get("delta") or choice.get("message") or {}
        _read_reasoning(delta, draft, reasoning)
        if text := _text(delta.get("content")) or delta.get("refusal"):
            draft.add_text(text)
        for piece in delta.get("tool_calls") or ():
            _read_call(piece, draft, calls_by_index)
        if delta.get("refusal"):
            draft.set_finish("refusal")
        _read_finish(choice, draft)
    draft.opaque |= {name: "".join(pieces) for name, pieces in reasoning.items()}
    if thinking := draft.opaque.pop("thinking", ""):  # Mistral sends and expects reasoning as a content part
        parts = [{"type": "thinking", "thinking": [{"type": "text", "text": thinking}]}]
        text_parts = [{"type": "text", "text": "".join(draft.text)}] if draft.text else []
        draft.opaque["content"] = parts + text_parts


def _text(content: str | list[dict[str, Any]] | None) -> str:
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content if part.get("type") == "text")
    return content or ""


def _read_finish(choice: Mapping[str, Any], draft: Draft) -> None:
    """Read the finish reason, and also the model's own, since OpenRouter may report a bad one as `stop`."""
    if reason := choice.get("finish_reason"):
        draft.set_finish(reason)
        if classify(native := choice.get("native_finish_reason") or reason) != "unknown":
            draft.set_finish(native)


def _read_reasoning(delta: Mapping[str, Any], draft: Draft, reasoning: dict[str, list[str]]) -> None:
    """Collect each reasoning field, so that it can be sent back under the same name.

    Empty fields are kept too, because some providers require the key.
    """
    given = {name: delta[name] for name in _REASONING_FIELDS if isinstance(delta.get(name), str)}
    if isinstance(parts := delta.get("content"), list):
        given["thinking"] = "".join(_text(part.get("thinking")) for part in parts)
    for name, text in given.items():
        reasoning.setdefault(name, []).append(text)
    if text := next(filter(None, given.values()), ""):
        draft.add_reasoning(text)
    for detail in delta.get("reasoning_details") or ():
        _add_detail(draft.opaque.setdefault("reasoning_details", []), detail)
    if delta.get("extra_content"):
        draft.opaque["extra_content"] = delta["extra_content"]


def _add_detail(details: list[dict[str, Any]], piece: Mapping[str, Any]) -> None:
    """Merge a piece of reasoning into its block. OpenRouter streams a block in pieces, but expects it back whole."""
    field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(piece.get("type", ""))
    last = details[-1] if details else {}
    if field and (last.get("type"), last.get("index")) == (piece["type"], piece.get("index")):
        joined = (last.get(field) or "") + (piece.get(field) or "")
        last |= {name: value for name, value in piece.items() if value} | {field: joined}
    else:
        details.append(dict(piece))


def _read_call(piece: Mapping[str, Any], draft: Draft, calls_by_index: dict[int | None, DraftCall]) -> None:
    function, index, call_id = piece.get("function") or {}, piece.get("index"), piece.get("id")
    name, arguments = function.get("name"), function.get("arguments")
    call = calls_by_index.get(index)
    # Gemini may leave the index out, or give every call the same one: a name then starts the next call.
    if call is None or (name and call.name and (index is None or call_id not in (None, "", call.id))):
        call = calls_by_index[index] = DraftCall()
        draft.calls.append(call)
    call.id, call.name = call.id or call_id or "", call.name or name or ""
    if arguments is not None:
        call.arguments.append(arguments if isinstance(arguments, str) else json.dumps(arguments))
    if piece.get("extra_content"):
        call.opaque["extra_content"] = piece["extra_content"]


def _usage(usage: Mapping[str, Any]) -> Usage:
    details = usage.get("prompt_tokens_details") or {}
    cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or usage.get("cached_tokens")
    prompt = usage.get("prompt_tokens") or 0
    return Usage(
        input_tokens=prompt,
        cached_tokens=cached or 0,
        cache_write_tokens=details.get("cache_write_tokens") or usage.get("cache_creation_input_tokens") or 0,
        # Gemini and xAI leave reasoning out of the completion, but charge for it as output.
        output_tokens=max(
            usage.get("completion_tokens") or 0, (usage.get("total_tokens") or 0) - prompt if prompt else 0
        ),
        cost=reported_cost(usage),
    )
