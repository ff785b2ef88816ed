"""Replies in the Responses protocol."""

import json

from tests.support.model import Raw

USAGE = {"input_tokens": 2000, "input_tokens_details": {"cached_tokens": 500}, "output_tokens": 50}


def message(text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {
        "type": "message",
        "id": "msg_1",
        "role": "assistant",
        "status": "completed",
        "phase": "commentary",
        "content": content,
    }


def reasoning(summary, sealed="c2VhbGVk"):
    summaries = [{"type": "summary_text", "text": summary}]
    return {"type": "reasoning", "id": "rs_1", "status": None, "summary": summaries, "encrypted_content": sealed}


def function_call(call_id, name, arguments):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id, "name": name, "arguments": text}


def response(*items, status="completed", usage=USAGE, **more):
    """Streamed or whole, as the request asks. A status of None cuts the stream short."""

    def respond(request):
        whole = {"object": "response", "status": status, "output": list(items), "usage": usage, **more}
        if not request["stream"]:
            return Raw(whole)
        events = [{"type": "response.created", "response": {"status": "in_progress"}}]
        for item in items:
            events += (
                {"type": "response.reasoning_summary_text.delta", "delta": p["text"]} for p in item.get("summary", ())
            )
            events += (
                {"type": "response.output_text.delta", "delta": c} for p in item.get("content", ()) for c in p["text"]
            )
            events.append({"type": "response.output_item.done", "item": item})
        return Raw(events + [{"type": f"response.{status}", "response": whole}] * bool(status))

    return respond
