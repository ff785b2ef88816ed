"""A scripted model behind a real HTTP server on loopback. It refuses the histories that strict providers refuse."""

import itertools
import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from bench.prompt_cache import PromptCache
from tests.support import messages as anthropic


@dataclass
class Turn:
    text: str = ""
    calls: list = field(default_factory=list)  # (tool, arguments as a dict or as raw text)
    finish: str = ""
    usage: dict | None = None
    thinking: str = ""  # sent only in the Messages protocol

    def __add__(self, other):
        return Turn(self.text + other.text, self.calls + other.calls, thinking=self.thinking + other.thinking)


@dataclass
class Raw:
    """Exactly these chunks, or with another status this body."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    then: object = None  # called after the body is written, with the connection still open


def say(text):
    return Turn(text)


def think(text):
    return Turn(thinking=text)


def call(tool, /, **arguments):
    return Turn(calls=[(tool, arguments)])


def bash(command, **more):
    return call("bash", command=command, **more)


def submit(**arguments):
    return call("submit_result", **{"summary": "Finished.", **arguments})


def error(status, message, headers=None, **fields):
    return Raw({"error": {"message": message, **fields}}, status, headers or {})


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


DONE = say("Done.")


def task_of(request):
    """The messages before the model's first reply."""
    opening = itertools.takewhile(lambda message: message["role"] != "assistant", request["messages"][1:])
    return "\n".join(map(text_of, opening))


def text_of(message):
    content = message["content"] or ""
    return content if isinstance(content, str) else "\n\n".join(part.get("text", "<image>") for part in content)


class _Forgetful(dict):
    def __contains__(self, key):
        return False


class Model:
    """Plays its script in order, and then its last entry for ever. A request seen before gets the same turn again."""

    def __init__(self):
        self.requests, self.headers, self.complaints = [], [], []
        self.intercept = lambda request: None
        self._ids, self._cache = itertools.count(), PromptCache(lambda text: len(text) // 4)
        self.play(DONE)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self._server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def play(self, *script):
        self._script, self._answered = list(script), {}

    def play_by_task(self, scripts):
        """Give each conversation the script whose key is in its task. A tuple of scripts is dealt out in turn."""
        dealt = {key: itertools.cycle(range(len(each))) for key, each in scripts.items()}

        def respond(request):
            replies = [message["content"] or "" for message in request["messages"] if message["role"] == "assistant"]
            key, script = next((key, each) for key, each in scripts.items() if key in task_of(request))
            way = Turn()
            if isinstance(script, tuple):  # the first reply says which script the conversation has
                number = int(replies[0][0]) if replies else next(dealt[key])
                script, way = script[number], say("" if replies else str(number))
            turn = script[min(len(replies), len(script) - 1)]
            turn = turn(request) if callable(turn) else turn
            return way + turn if way.text else turn

        self.play(respond)
        self._answered = _Forgetful()

    @property
    def prompt(self):
        """All the text of the latest request."""
        return "\n".join(map(text_of, self.requests[-1]["messages"]))

    @property
    def results(self):
        return [message["content"] for message in self.requests[-1]["messages"] if message["role"] == "tool"]

    def respond(self, request, headers):
        self.requests.append(request)
        self.headers.append(headers)
        if is_messages := headers["path"].endswith("/messages"):
            complaint = next(anthropic.complaints(request, headers), None)
        else:
            complaint = complaint_about(request["messages"]) if "messages" in request else _about_items(request)
        if complaint:
            self.complaints.append(complaint)
            return error(400, complaint)
        key = json.dumps(request)
        if key in self._answered:
            return self._answered[key]
        entry = self.intercept(request) or (self._script.pop(0) if len(self._script) > 1 else self._script[0])
        entry = entry(request) if callable(entry) else entry
        if isinstance(entry, Raw):
            return entry
        if is_messages:
            return Raw(anthropic.reply(entry, request, self._ids, self._cache))
        usage = entry.usage or {"prompt_tokens": len(key) // 4, "completion_tokens": 10}
        self._answered[key] = chunks = self._chunks(entry, usage)
        return chunks

    def _chunks(self, turn, usage):
        chunks = [delta(content=turn.text[start : start + 5]) for start in range(0, len(turn.text), 5)]
        for index, (tool, arguments) in enumerate(turn.calls):
            text = arguments if isinstance(arguments, str) else json.dumps(arguments)
            first = {"index": index, "id": f"id{next(self._ids):07}", "function": {"name": tool, "arguments": text[:3]}}
            chunks += [
                delta(tool_calls=[first]),
                delta(tool_calls=[{"index": index, "function": {"arguments": text[3:]}}]),
            ]
        chunks.append(delta(turn.finish or ("tool_calls" if turn.calls else "stop")))
        return Raw([*chunks, {"choices": [], "usage": usage}])


def complaint_about(messages):
    owed, ids, previous = [], set(), "system"
    for message in messages[1:]:
        role = message["role"]
        if role == "tool":
            if not owed or owed.pop(0) != message["tool_call_id"]:
                return "a result answers no open call"
            if not isinstance(message["content"], str):
                return "a result can hold only text"
        elif owed:
            return "a call has no result"
        elif role == "user" and previous == "tool" and "<image>" in text_of(message):
            pass  # the only place for a result's image
        elif role == "system" or (role == "user") != (previous in ("system", "assistant")):
            return f"{role} may not follow {previous}"
        elif not message.get("content") and not message.get("tool_calls"):
            return "a message is empty"
        for each in message.get("tool_calls", ()):
            json.loads(each["function"]["arguments"])
            if each["id"] in ids:
                return "a call id is repeated"
            ids.add(each["id"])
            owed.append(each["id"])
        previous = role
    return "the last message is not for the model to answer" if owed or previous == "assistant" else None


def _about_items(request):
    items = request["input"]
    calls, outputs = (
        [each["call_id"] for each in items if each["type"] == kind]
        for kind in ("function_call", "function_call_output")
    )
    if calls != outputs or len(set(calls)) < len(calls):
        return "calls and outputs do not pair up"
    if any(each["type"] == "reasoning" and ("status" in each or not each.get("encrypted_content")) for each in items):
        return "a reasoning item cannot be used without storage"
    return "the thread would be stored" if request["store"] is not False else None


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self):
        self._send(Raw({"data": [{"id": "large"}, {"id": "small"}]}))

    def do_POST(self):
        headers = {"path": self.path, "port": self.client_address[1]}
        headers |= {name.lower(): value for name, value in self.headers.items()}
        self._send(self.server.model.respond(json.loads(self.rfile.read(int(headers["content-length"]))), headers))

    def _send(self, raw):
        streamed = isinstance(raw.body, list | Iterator) and raw.status == 200
        is_open_ended = raw.then or isinstance(raw.body, Iterator) or "Content-Length" in raw.headers
        pieces = (
            map(_event, raw.body) if streamed else [raw.body if isinstance(raw.body, str) else json.dumps(raw.body)]
        )
        pieces = map(str.encode, pieces) if is_open_ended else ["".join(pieces).encode()]
        framing = {"Connection": "close"} if is_open_ended else {"Content-Length": len(pieces[0])}
        self.send_response(raw.status)
        kind = "text/event-stream" if streamed else "application/json"
        for name, value in {"Content-Type": kind, **framing, **raw.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        for piece in pieces:
            self.wfile.write(piece)
        if raw.then:
            raw.then()

    def log_message(self, *_):
        pass


def _event(chunk):
    if isinstance(chunk, str):
        return chunk
    name = f"event: {chunk['type']}\n" if "type" in chunk else ""
    return f"{name}data: {json.dumps(chunk)}\n\n"
