"""Anthropic's Messages protocol."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from eca.core.state import Usage
from eca.models.draft import Draft, DraftCall
from eca.models.failures import from_body
from eca.models.messages import Message, ModelRequest
from eca.models.protocols.wire import Body, WireOptions

Block = dict[str, Any]

_MAX_REPLY_TOKENS = 32_000  # the protocol requires a limit, and that limit counts against the window
_MIN_REPLY_TOKENS = 1024
_BREAKPOINT = {"cache_control": {"type": "ephemeral"}}
_THINKING = {"thinking": ("type", "thinking", "signature"), "redacted_thinking": ("type", "data")}


def body(request: ModelRequest, options: WireOptions) -> Body:
    """Build the fields of the request body that are specific to this protocol."""
    system = [block for each in request.messages if each.role == "system" for block in _parts(each, options)]
    turns = groupby((each for each in request.messages if each.role != "system"), lambda each: each.role == "assistant")
    messages: list[Body] = [
        {"role": "assistant" if is_reply else "user", "content": [b for each in turn for b in _blocks(each, options)]}
        for is_reply, turn in turns
    ]
    if not request.internal:
        # The cache is searched only 20 blocks back from a breakpoint, so the end of the previous request gets one too.
        for blocks in filter(None, (system, *(each["content"] for each in messages[-1:-4:-2]))):
            blocks[-1] = blocks[-1] | _BREAKPOINT
    tools = [
        {"name": each["name"], "description": each["description"], "input_schema": each["parameters"]}
        for each in request.tools
    ]
    fields = {"system": system, "tools": tools, "output_config": options.effort and {"effort": options.effort}}
    room = max(_MIN_REPLY_TOKENS, min(_MAX_REPLY_TOKENS, (options.window or 10**9) // 6))
    return {
        "messages": messages,
        "max_tokens": options.reply_tokens or room,
        "thinking": {"type": "adaptive", "display": "summarized"},
        **{name: value for name, value in fields.items() if value},
    }


def _parts(message: Message, options: WireOptions) -> Iterator[Block]:
    for part in message.parts:
        if not isinstance(part, str):
            source = {"type": "base64", "media_type": part.media_type, "data": options.base64(part)}
            yield {"type": "image", "source": source}
        elif part.strip():  # an empty block is refused
            yield {"type": "text", "text": part}


def _blocks(message: Message, options: WireOptions) -> Iterator[Block]:
    if message.role == "tool":
        yield {"type": "tool_result", "tool_use_id": message.call_id, "content": list(_parts(message, options))}
        return
    calls = [{"type": "tool_use", "id": each.id, "name": each.name, "input": each.values} for each in message.calls]
    if blocks := message.opaque.get("blocks"):  # thinking must go back in its original place
        for block in blocks:
            if block != "tool_use":
                yield block
            elif calls:
                yield calls.pop(0)
    else:
        yield from _parts(message, options)
    yield from calls


def read(events: Iterable[Mapping[str, Any]], draft: Draft) -> None:
    """Fill the draft from a stream's events. A message that was not streamed is read as a single event."""
    blocks: dict[int, _Block] = {}
    usage: dict[str, int] = {}

    def read_message(message: Mapping[str, Any], counts: Mapping[str, Any] | None) -> None:
        usage.update({name: value for name, value in (counts or {}).items() if isinstance(value, int)})
        blocks.update((index, _Block(each, draft)) for index, each in enumerate(message.get("content") or ()))
        if reason := message.get("stop_reason"):
            draft.set_finish(reason)

    for event in events:
        match event.get("type", "error" if "error" in event else ""):
            case "error":
                raise from_body(event)
            case "message":
                read_message(event, event.get("usage"))
            case "message_start":
                read_message(event["message"], event["message"].get("usage"))
            case "message_delta":
                read_message(event["delta"], event.get("usage"))
            case "content_block_start":
                blocks[event["index"]] = _Block(event["content_block"], draft)
            case "content_block_delta":
                blocks[event["index"]].add(event["delta"])
    replayed = [block for each in blocks.values() if (block := each.finish())]
    if any(each.start["type"] in _THINKING for each in blocks.values()):
        draft.opaque["blocks"] = replayed
    cached, written = usage.get("cache_read_input_tokens", 0), usage.get("cache_creation_input_tokens", 0)
    draft.usage = Usage(
        input_tokens=usage.get("input_tokens", 0) + cached + written,  # this protocol counts the three apart
        cached_tokens=cached,
        cache_write_tokens=written,
        output_tokens=usage.get("output_tokens", 0),
    )


class _Block:
    """A content block that is still arriving."""

    def __init__(self, start: Mapping[str, Any], draft: Draft) -> None:
        self.start, self._draft = start, draft
        self._pieces: dict[str, list[str]] = {"text": [], "thinking": [], "signature": [], "partial_json": []}
        self.add(start)

    def add(self, delta: Mapping[str, Any]) -> None:
        for name, pieces in self._pieces.items():
            if piece := delta.get(name):
                pieces.append(piece)
        if text := delta.get("text"):
            self._draft.add_text(text)
        if thinking := delta.get("thinking"):
            self._draft.add_reasoning(thinking)

    def finish(self) -> Block | str | None:
        """Add a call to the draft, and return what a later request sends back. For a call, that is only its place."""
        whole = {**self.start, **{name: "".join(pieces) for name, pieces in self._pieces.items()}}
        if (kind := whole["type"]) == "tool_use":
            arguments = whole["partial_json"] or json.dumps(whole.get("input") or {})
            self._draft.calls.append(DraftCall(whole["id"], whole["name"], [arguments]))
            return "tool_use"
        if kind in _THINKING:
            return {name: whole[name] for name in _THINKING[kind]}
        return {"type": "text", "text": whole["text"]} if kind == "text" and whole["text"].strip() else None
