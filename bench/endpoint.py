"""A scripted Chat Completions endpoint on loopback, which records when each request arrives."""

import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

ECA = str(Path(sys.executable).with_name("eca"))

Request = dict[str, Any]
Turn = str | tuple[str, dict[str, Any]]  # an answer, or a tool with its arguments


class Endpoint(ThreadingHTTPServer):
    def __init__(self, script: Callable[[Request], Turn]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.url = script, f"http://127.0.0.1:{self.server_port}/v1"
        self.arrivals: list[float] = []

    def environment(self, home: Path) -> dict[str, str]:
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("ECA_", "OPENAI_"))}
        return kept | {"ECA_HOME": str(home), "ECA_MODEL": "scripted", "ECA_BASE_URL": self.url}

    def handle_error(self, *_: object) -> None:
        """Ignore errors, because the benchmarks kill clients in the middle of a request."""


@contextmanager
def serving(script: Callable[[Request], Turn]) -> Iterator[Endpoint]:
    with Endpoint(script) as endpoint:
        threading.Thread(target=endpoint.serve_forever, daemon=True).start()
        try:
            yield endpoint
        finally:
            endpoint.shutdown()


def shell_steps(steps: int) -> Callable[[Request], Turn]:
    """Return a script that runs `steps` commands, each of which prints 2 KB, and then answers."""
    left = iter(range(1, steps + 1))

    def script(request: Request) -> Turn:
        if not request.get("tools"):
            return "Some numbers were printed."
        step = next(left, None)
        return ("bash", {"command": f"seq -f 'line %g of step {step} ......' 1 80"}) if step else "Done."

    return script


class _Handler(BaseHTTPRequestHandler):
    server: Endpoint
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.arrivals.append(time.perf_counter())
        request = json.loads(body)
        turn = self.server.script(request)
        message: dict[str, Any] = {"role": "assistant", "content": turn if isinstance(turn, str) else ""}
        if not isinstance(turn, str):
            function = {"name": turn[0], "arguments": json.dumps(turn[1])}
            call = {"index": 0, "id": f"c{len(self.server.arrivals):08}", "type": "function", "function": function}
            message["tool_calls"] = [call]
        finish, is_streamed = "stop" if isinstance(turn, str) else "tool_calls", request.get("stream")
        reply = {
            "id": f"r{len(self.server.arrivals)}",
            "object": "chat.completion.chunk" if is_streamed else "chat.completion",
            "created": 0,
            "model": request["model"],
            "choices": [{"index": 0, "delta" if is_streamed else "message": message, "finish_reason": finish}],
            "usage": {"prompt_tokens": len(body) // 4, "completion_tokens": 20, "total_tokens": len(body) // 4 + 20},
        }
        data = (f"data: {json.dumps(reply)}\n\ndata: [DONE]\n\n" if is_streamed else json.dumps(reply)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if is_streamed else "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        pass
