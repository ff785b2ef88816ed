"""The scripted model's side of Anthropic's Messages protocol. It refuses what the service is documented to refuse."""

import base64
import io
import json
import re
from hashlib import sha256

from PIL import Image

from bench.prompt_cache import blocks_of, text_of

FIELDS = {"model", "messages", "max_tokens", "system", "tools", "stream", "thinking", "output_config", "temperature"}
NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
BOUND = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."


def signature(request, thinking):
    """As with the service's newer models, it covers everything before the reply, except earlier thinking."""
    before = [text_of(block) for block in blocks_of(request) if block.get("type") != "thinking"]
    return sha256(json.dumps([request["model"], before, thinking]).encode()).hexdigest()


def complaints(request, headers):
    if "anthropic-version" not in headers or not headers.keys() & {"x-api-key", "authorization"}:
        yield "a header is missing"
    yield from (f"{name}: Extra inputs are not permitted" for name in request.keys() - FIELDS)
    if request.get("thinking", {}).get("budget_tokens", 0) >= request["max_tokens"]:
        yield "`max_tokens` must be greater than `thinking.budget_tokens`"
    if sum("cache_control" in block for block in blocks_of(request)) > 4:
        yield "A maximum of 4 blocks may be breakpoints"
    for tool in request.get("tools", ()):
        schema = tool["input_schema"]
        if (
            not NAME.fullmatch(tool["name"])
            or schema["type"] != "object"
            or schema.keys() & {"oneOf", "anyOf", "allOf"}
        ):
            yield f"tools: {tool['name']} is not valid"
    messages, owed, ids = request["messages"], [], set()
    if [each["role"] for each in messages] != [*["user", "assistant"] * (len(messages) // 2), "user"]:
        yield "roles must alternate, and start and end with the user"
    for number, message in enumerate(messages):
        blocks = message["content"]
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        if not blocks or results != owed or any(block["type"] != "tool_result" for block in blocks[: len(owed)]):
            yield f"messages.{number}: it is empty, or does not start with a result for each call"
        owed = [block["id"] for block in blocks if block["type"] == "tool_use"]
        if not all(map(NAME.fullmatch, owed)) or ids & set(owed):
            yield f"messages.{number}: `tool_use` ids must be unique, and match the pattern"
        ids.update(owed)
        for block in blocks:
            yield from _about_block(block)
            earlier = request | {"messages": messages[:number]}
            if block["type"] == "thinking" and block["signature"] != signature(earlier, block["thinking"]):
                yield BOUND


def _about_block(block):
    if block["type"] == "text" and not block["text"].strip():
        yield "text content blocks must contain non-whitespace text"
    if block["type"] == "thinking" and block.keys() != {"type", "thinking", "signature"}:
        yield "thinking: Extra inputs are not permitted"
    if block["type"] == "image":
        image = Image.open(io.BytesIO(base64.b64decode(block["source"]["data"], validate=True)))
        if image.get_format_mimetype() != block["source"]["media_type"]:
            yield "Image does not match the provided media type"
        if len(block["source"]["data"]) > 5 * 2**20 or max(image.size) > 2000:
            yield "image exceeds the maximum size"
    for inner in block["content"] if block["type"] == "tool_result" else ():
        yield from _about_block(inner)


def reply(turn, request, ids, cache):
    """The whole message, or its events."""
    sealed = signature(request, turn.thinking)
    content = [{"type": "thinking", "thinking": turn.thinking, "signature": sealed}] * bool(turn.thinking)
    content += [{"type": "text", "text": turn.text}] * bool(turn.text)
    content += [
        {"type": "tool_use", "id": f"toolu_{next(ids):05}", "name": tool, "input": arguments}
        for tool, arguments in turn.calls
    ]
    read, written, plain = cache.use(request)
    usage = {"input_tokens": plain, "cache_read_input_tokens": read, "cache_creation_input_tokens": written}
    usage = turn.usage or usage | {"output_tokens": 10}
    end = {"stop_reason": turn.finish or ("tool_use" if turn.calls else "end_turn"), "stop_sequence": None}
    message = {"type": "message", "id": "msg_1", "role": "assistant", "model": request["model"]}
    if not request["stream"]:
        return message | end | {"content": content, "usage": usage}
    start = message | dict.fromkeys(end) | {"content": [], "usage": usage | {"output_tokens": 1}}
    events = [{"type": "message_start", "message": start}, {"type": "ping"}]
    for index, block in enumerate(content):
        empty, deltas = _in_pieces(block)
        events.append({"type": "content_block_start", "index": index, "content_block": block | empty})
        events += ({"type": "content_block_delta", "index": index, "delta": each} for each in deltas)
        events.append({"type": "content_block_stop", "index": index})
    counts = {"input_tokens": None, "output_tokens": usage["output_tokens"]}
    return [*events, {"type": "message_delta", "delta": end, "usage": counts}, {"type": "message_stop"}]


def _in_pieces(block):
    def pieces(kind, name, text):
        return [{"type": f"{kind}_delta", name: text[start : start + 5]} for start in range(0, len(text), 5)]

    if block["type"] == "text":
        return {"text": ""}, pieces("text", "text", block["text"])
    if block["type"] == "thinking":
        signed = {"type": "signature_delta", "signature": block["signature"]}
        return {"thinking": "", "signature": ""}, [*pieces("thinking", "thinking", block["thinking"]), signed]
    text = block["input"] if isinstance(block["input"], str) else json.dumps(block["input"])
    return {"input": {}}, pieces("input_json", "partial_json", text if block["input"] else "")
