"""A Chat Completions endpoint on loopback that replies from fixed scripts."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

NAME = "scripted-stand-in"
PROBE = "python3 -B probe.py ../runs"

# For each reply: its text, the tool that it calls, and the call's arguments.
SCRIPT: list[tuple[str, str, dict[str, Any]]] = [
    ("I'll start with the code.", "read", {"path": "basket.py"}),
    (
        "`subtotal` ignores quantities.",
        "propose_plan",
        {"phases": [{"title": "Fix the basket's totals", "todos": ["Multiply each price by its quantity"]}]},
    ),
    ("", "edit", {"path": "basket.py", "old_string": "sum(price for", "new_string": "sum(price * quantity for"}),
    ("", "todo_update", {"id": 1, "status": "completed"}),
    ("That should do it.", "submit_result", {"summary": "Quantities now count."}),
    ("I spoke too soon. I'll probe the free-shipping mark.", "bash", {"command": PROBE}),
    (
        "Exactly 5000 is still charged for shipping.",
        "edit",
        {"path": "basket.py", "old_string": "goods > FREE", "new_string": "goods >= FREE"},
    ),
    ("", "submit_result", {"summary": "Quantities now count, and shipping is free from exactly 50.00."}),
]
# The same, for the thread of the workflow's first stage.
NOTES_SCRIPT: list[tuple[str, str, dict[str, Any]]] = [
    ("", "write", {"path": "NOTES.md", "content": "Quantities now count, and shipping is free from 50.00.\n"}),
    ("", "submit_result", {"summary": "Wrote the notes.", "unverified_reason": "They are only text."}),
]


class ScriptedEndpoint(HTTPServer):
    """The HTTP server. `requested_turns` records which scripted reply each request asked for."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requested_turns: list[tuple[bool, int]] = []


@contextmanager
def serving() -> Iterator[ScriptedEndpoint]:
    """Run the endpoint in a background thread for the duration of the `with` block."""
    with ScriptedEndpoint() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedEndpoint

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        turn = sum(message["role"] == "tool" for message in messages)
        is_for_notes = "Write the release notes" in messages[1]["content"]
        self.server.requested_turns.append((is_for_notes, turn))
        script = NOTES_SCRIPT if is_for_notes else SCRIPT
        text, tool, arguments = script[min(turn, len(script) - 1)]
        call = {"index": 0, "id": f"call{turn:05}", "function": {"name": tool, "arguments": json.dumps(arguments)}}
        choice = {"index": 0, "delta": {"content": text, "tool_calls": [call]}, "finish_reason": "tool_calls"}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass
