"""The one place where a branch of the log becomes a request.

Every call is followed by exactly one result, roles alternate as the strictest providers demand, and as the log grows
each request extends the one before it, so that prompt caches hit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from eca.core.harness import Harness
from eca.core.records import Briefing, Call, Note, Outcome, Record, Reply, Request, Result

Message = dict[str, Any]  # as Chat Completions takes it


@dataclass(frozen=True)
class ModelRequest:
    messages: list[Message]
    tools: Sequence[dict[str, Any]] = ()


def build_request(
    records: Sequence[Record], harness: Harness, tools: Sequence[dict[str, Any]], model: str
) -> ModelRequest:
    conversation = _Conversation(harness, model)
    conversation.note(next((each.text for each in records if isinstance(each, Briefing)), ""))
    for record in records:
        conversation.add(record)
    conversation.close_calls()
    return ModelRequest(conversation.messages, tools)


class _Conversation:
    def __init__(self, harness: Harness, model: str) -> None:
        self.messages: list[Message] = [{"role": "system", "content": harness.prompt.system.strip()}]
        self._harness = harness
        self._model = model
        self._open: dict[int, str] = {}  # ids of the unanswered calls, by position
        self._held: list[str] = []  # notes that must wait until those are answered
        self._sent = False  # whether the last message has gone out, and so must stay as it is
        self._answer = ""

    def add(self, record: Record) -> None:
        match record:
            case Request():
                self.close_calls()
                self._user(record.text)
            case Note():
                self.note(record.text)
            case Reply(fault=None):
                self.close_calls()
                self._reply(record)
            case Reply():
                self.close_calls()
                self._sent = True
            case Result():
                self._result(record.call, _observed(record))
            case Outcome():
                self._answer = record.answer or ""

    def note(self, text: str) -> None:
        """Never a system message: some providers move those to the front."""
        if not text:
            return
        tagged = f"<harness>\n{text}\n</harness>"
        if self._open:
            self._held.append(text)
        elif self.messages[-1]["role"] == "tool" and not self._sent:
            # A user message here would end the model's turn, and reasoning models would drop their train of thought.
            self.messages[-1]["content"] += f"\n\n{tagged}"
        else:
            self._user(tagged)

    def close_calls(self) -> None:
        for index in list(self._open):
            self._result(index, self._harness.note("not_run"))

    def _user(self, text: str) -> None:
        role = self.messages[-1]["role"]
        if role == "user" and not self._sent:
            self.messages[-1]["content"] += f"\n\n{text}"
            return
        if role in ("user", "tool"):
            self._append({"role": "assistant", "content": self._answer or "(stopped)"})
        self._append({"role": "user", "content": text})

    def _reply(self, reply: Reply) -> None:
        own = reply.model == self._model  # one model's reasoning means nothing to another, and may be refused
        message: Message = {"role": "assistant", "content": reply.text or None, **(reply.opaque if own else {})}
        if reply.calls:
            message["tool_calls"] = [_wire_call(call, own=own) for call in reply.calls]
        self._append(message)
        self._open = {index: call.id for index, call in enumerate(reply.calls)}

    def _result(self, index: int, text: str) -> None:
        self._append({"role": "tool", "tool_call_id": self._open.pop(index), "content": text})
        while self._held and not self._open:
            self.note(self._held.pop(0))

    def _append(self, message: Message) -> None:
        self.messages.append(message)
        self._sent, self._answer = False, ""


def _wire_call(call: Call, *, own: bool) -> dict[str, Any]:
    function = {"name": call.name, "arguments": call.arguments}
    return {"id": call.id, "type": "function", "function": function, **(call.opaque if own else {})}


def _observed(result: Result) -> str:
    return f'{result.text}\n[To see what was cut: read_output(ref="{result.ref}")]' if result.full else result.text
