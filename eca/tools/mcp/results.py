"""Turns a server's answer to a tool call into text and images. An answer that breaks the protocol is still shown."""

import base64
import json
from collections.abc import Mapping
from typing import Any, NamedTuple

_MAX_IMAGES = 10


class ToolResult(NamedTuple):
    text: str
    ok: bool
    images: list[bytes]


def read_result(answer: Mapping[str, Any]) -> ToolResult:
    """Read the JSON result of `tools/call`. Its structured content follows its text, unless the text already has it."""
    content = answer.get("content") or []
    texts: list[str] = []
    images: list[bytes] = []
    for block in content if isinstance(content, list) else [content]:
        if len(images) < _MAX_IMAGES and (image := _image(block)):
            images.append(image)
            texts.append(f"[image {len(images)}]")
        else:
            texts.append(_text(block))
    structured = answer.get("structuredContent")
    if structured is not None and not _is_repeated(structured, texts):
        texts.append(json.dumps(structured, ensure_ascii=False))
    return ToolResult("\n".join(texts) or "(no content)", not answer.get("isError"), images)


def _image(block: Any) -> bytes:
    """The bytes of an image block or of an embedded image. Empty for any other block, and for invalid base64."""
    match block:
        case {"type": "image", "data": str(data)}:
            pass
        case {"resource": {"blob": str(data), "mimeType": str(kind)}} if kind.lower().startswith("image/"):
            pass
        case _:
            return b""
    try:
        return base64.b64decode("".join(data.split()), validate=True)
    except ValueError:
        return b""


def _text(block: Any) -> str:
    match block:
        case str(text) | {"text": str(text)} | {"resource": {"text": str(text)}}:
            return text
        case {"type": "resource_link", "uri": uri}:
            return f"[A link to {uri}]"
        case {"type": "image" | "audio" | "resource" as kind}:
            return f"[{kind} content, not shown]"
    return json.dumps(block, ensure_ascii=False)


def _is_repeated(structured: Any, texts: list[str]) -> bool:
    if any(_spells(text, structured) for text in texts):
        return True
    # The Python SDK wraps a value that is not an object as {"result": value}, and sends each item of a list as a block.
    if not (isinstance(structured, dict) and structured.keys() == {"result"} and texts):
        return False
    value = structured["result"]
    is_itemised = isinstance(value, list) and len(value) == len(texts) and all(map(_spells, texts, value))
    return is_itemised or any(_spells(text, value) for text in texts)


def _spells(text: str, value: Any) -> bool:
    """Whether the text is the value, or is its JSON in any layout."""
    try:
        return text == value or json.dumps(json.loads(text), sort_keys=True) == json.dumps(value, sort_keys=True)
    except (ValueError, RecursionError):
        return False
