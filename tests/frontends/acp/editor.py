"""An editor's side of the protocol, in raw JSON-RPC, connected to a real `eca acp`."""

import itertools
import json
import os
import signal
import tempfile
import threading
from pathlib import Path

from acp import schema

from tests.support.process import EcaProcess
from tests.support.world import PATIENCE, eventually


class Editor:
    def __init__(self, world, *flags):
        self._world, self._ids, self._lines = world, itertools.count(1), []
        (stdin, to_agent), (from_agent, stdout) = os.pipe(), os.pipe()
        stderr, self._stderr = tempfile.mkstemp(dir=world.root)
        streams = [stdin, stdout, stderr]
        self.process = EcaProcess(["acp", *flags], world.outside, world.env, streams)
        for each in streams:
            os.close(each)
        self.input, self.messages, self._answered = os.fdopen(to_agent, "w"), [], set()
        threading.Thread(target=self._read, args=(from_agent,), daemon=True).start()
        self.info = self.call("initialize", protocolVersion=1)

    def _read(self, descriptor):
        with os.fdopen(descriptor) as lines:
            for line in lines:
                self._lines.append(line)
                self.messages.append(json.loads(line))

    def close(self):
        """Also checks that stdout held only the protocol, and that nothing went wrong on the side."""
        self.kill()
        self.input.close()
        for message in map(json.loads, self._lines):
            if message.get("method") == "session/update":
                schema.SessionNotification.model_validate(message["params"])
        assert "Traceback" not in (printed := Path(self._stderr).read_text()), printed
        assert not self._world.model.complaints

    def kill(self, number=signal.SIGKILL):
        self.process.send_signal(number)
        return self.process.wait(PATIENCE)

    def write(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.input, flush=True)

    def send(self, method, **params):
        self.write(id=(number := next(self._ids)), method=method, params=params)
        return number

    def wait(self, find):
        eventually(find)
        return find()

    def response(self, number):
        """The result, or the error."""
        found = self.wait(lambda: [each for each in self.messages if each.get("id") == number and "method" not in each])
        return found[0].get("error") or found[0]["result"]

    def call(self, method, **params):
        return self.response(self.send(method, **params))

    def new(self, servers=()):
        self.session = self.call("session/new", cwd=str(self._world.work), mcpServers=list(servers))["sessionId"]
        return self.session

    def load(self, session):
        self.session = session
        return self.call("session/load", sessionId=session, cwd=str(self._world.work), mcpServers=[])

    def start(self, *blocks):
        blocks = [{"type": "text", "text": each} if isinstance(each, str) else each for each in blocks]
        return self.send("session/prompt", sessionId=self.session, prompt=blocks)

    def end(self, number):
        """The prompt's stop reason, or its error's message."""
        return (response := self.response(number)).get("stopReason") or response["message"]

    def prompt(self, *blocks):
        return self.end(self.start(*blocks))

    def cancel(self):
        self.write(method="session/cancel", params={"sessionId": self.session})

    def set_mode(self, mode):
        return self.call("session/set_mode", sessionId=self.session, modeId=mode)

    def sent(self, method):
        return [each for each in self.messages if each.get("method") == method]

    def permission(self):
        """Wait for the next request for permission."""
        asked = self.wait(lambda: [x for x in self.sent("session/request_permission") if x["id"] not in self._answered])
        self._answered.add(asked[0]["id"])
        return asked[0]["params"] | {"id": asked[0]["id"]}

    def choose(self, option, request=None):
        request = request or self.permission()
        self.write(id=request["id"], result={"outcome": {"outcome": "selected", "optionId": option}})
        return request

    def updates(self, *kinds):
        own = (each["params"] for each in self.sent("session/update") if each["params"]["sessionId"] == self.session)
        return [each["update"] for each in own if each["update"]["sessionUpdate"] in kinds]

    def text(self, who="agent_message"):
        return "".join(each["content"]["text"] for each in self.updates(f"{who}_chunk"))

    @property
    def calls(self):
        """Each call as the editor now shows it, by its title."""
        shown = {}
        for update in self.updates("tool_call", "tool_call_update"):
            assert (update["toolCallId"] in shown) == (update["sessionUpdate"] == "tool_call_update")
            shown.setdefault(update["toolCallId"], {}).update(update)
        return {each["title"]: each for each in shown.values()}

    @property
    def plans(self):
        return [[(entry["content"], entry["status"]) for entry in each["entries"]] for each in self.updates("plan")]


def text_in(call):
    return "".join(each["content"]["text"] for each in call.get("content", ()) if each["type"] == "content")
