"""The Responses protocol, used without the provider's storage: the log is the only copy of a thread."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from eca.core.state import Usage
from eca.models.draft import Draft, DraftCall
from eca.models.failures import from_body
from eca.models.messages import Message, ModelRequest
from eca.models.protocols.wire import Body, WireOptions, reported_cost

Item = dict[str, Any]

# The fields of each kind of output item that later requests send back. The log already has a call's name and arguments.
_REPLAYED = {
    "reasoning": ("type", "id", "summary", "content", "encrypted_content"),
    "message": ("type", "id", "role", "status", "phase", "content"),
    "function_call": ("type", "id"),
}


def body(request: ModelRequest, options: WireOptions) -> Body:
    """Build the fields of the request body that are specific to this protocol."""
    # `strict` defaults to true, which would make every optional argument required.
    tools = [{"type": "function", **schema, "strict": False} for schema in request.tools]
    return {
        "input": [item for message in request.messages for item in _items(message, options)],
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "reasoning": {"summary": "auto", **({"effort": options.effort} if options.effort else {})},
        **({"tools": tools} if tools else {}),
    }


def read(events: Iterable[Mapping[str, Any]], draft: Draft) -> None:
    """Fill the draft from a stream's events. A response that was not streamed is read as a single event."""
    done: list[Item] = []
    for event in events:
        match event.get("type", "whole").removeprefix("response."):
            case "output_text.delta" | "refusal.delta":
                draft.add_text(event["delta"])
            case "reasoning_summary_text.delta" | "reasoning_text.delta":
                draft.add_reasoning(event["delta"])
            case "reasoning_summary_part.added" if draft.reasoning:
                draft.add_reasoning("\n\n")
            case "output_item.done":
                done.append(event["item"])
            case "error":
                raise from_body(event)
            case "completed" | "incomplete" | "failed" as status:
                _read_final_response({"status": status, **event["response"]}, done, draft)
            case "whole":
                _read_final_response(event, done, draft)


def _items(message: Message, options: WireOptions) -> Iterator[Item]:
    if message.role == "tool":
        yield {"type": "function_call_output", "call_id": message.call_id, "output": _content(message, options)}
        return
    calls = [
        {"type": "function_call", "call_id": each.id, "name": each.name, "arguments": each.arguments}
        for each in message.calls
    ]
    if "output" in message.opaque:
        for item in message.opaque["output"]:
            if item["type"] != "function_call":
                yield item
            elif calls:  # there are fewer if one was streamed twice
                yield item | calls.pop(0)
    elif message.text:
        yield {"type": "message", "role": message.role, "content": _content(message, options)}
    yield from calls


def _content(message: Message, options: WireOptions) -> str | list[Item]:
    if not message.images:
        return message.text
    return [
        {"type": "input_text", "text": part}
        if isinstance(part, str)
        else {"type": "input_image", "image_url": options.data_url(part), "detail": "auto"}
        for part in message.parts
    ]


def _read_final_response(response: Mapping[str, Any], done: list[Item], draft: Draft) -> None:
    if response.get("error") or response.get("status") == "failed":
        raise from_body(response.get("error") or "the response failed")
    output: list[Item] = [item for item in done or response.get("output") or () if item["type"] in _REPLAYED]
    has_text, has_reasoning = bool(draft.text), bool(draft.reasoning)
    for item in output:
        parts = [*(item.get("summary") or ()), *(item.get("content") or ())]
        text = "\n\n".join(part.get("text") or part.get("refusal") or "" for part in parts)
        if item["type"] == "function_call":
            draft.calls.append(DraftCall(item["call_id"], item["name"], [item["arguments"]]))
        elif item["type"] == "message" and not has_text:
            draft.add_text(text)
        elif item["type"] == "reasoning" and text and not has_reasoning:
            draft.add_reasoning(text)
    draft.opaque["output"] = _to_replay(output)

    for reason in _finish_reasons(response, output):
        draft.set_finish(reason)
    usage = response.get("usage") or {}
    details = usage.get("input_tokens_details") or {}
    draft.usage = Usage(
        input_tokens=usage.get("input_tokens") or 0,
        cached_tokens=details.get("cached_tokens") or 0,
        cache_write_tokens=details.get("cache_write_tokens") or 0,
        output_tokens=usage.get("output_tokens") or 0,
        cost=reported_cost(usage),
    )


def _finish_reasons(response: Mapping[str, Any], output: list[Item]) -> Iterator[str]:
    """Yield the finish reasons that a response implies, the most specific first."""
    if any(part.get("type") == "refusal" for item in output for part in item.get("content") or ()):
        yield "refusal"
    if reason := (response.get("incomplete_details") or {}).get("reason"):
        yield reason
    if any(each.get("status") == "incomplete" for each in (response, *output)):
        yield "length"
    if status := response.get("status"):
        yield "stop" if status == "completed" else status


def _to_replay(output: list[Item]) -> list[Item]:
    """Select the output items and fields to send back in later requests.

    Reasoning without content is dropped, because the provider would try to look it up by id. The other items then lose
    their ids, for the same reason.
    """
    kept = [
        each for each in output if each["type"] != "reasoning" or each.get("encrypted_content") or each.get("content")
    ]
    dropped = () if len(kept) == len(output) else ("id",)
    return [
        {key: item[key] for key in _REPLAYED[item["type"]] if item.get(key) is not None and key not in dropped}
        for item in kept
    ]
