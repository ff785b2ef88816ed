"""The one place where a branch of the log becomes a request.

Every call is followed by exactly one result, roles alternate as the strictest providers demand, and between
compactions each request extends the one before it, so that prompt caches hit.
"""

import json
import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from eca.config.harness import Harness
from eca.core.branch import Branch
from eca.core.files import digest
from eca.core.records import Briefing, Call, Compaction, Note, Outcome, Record, Reply, Request, Result, Steering, Target
from eca.core.text import count, head_and_tail
from eca.models.context.sizing import weigh_message, weigh_text

Message = dict[str, Any]  # as Chat Completions takes it
Schemas = Sequence[dict[str, Any]]

_PORTABLE_ID = re.compile(r"[A-Za-z0-9]{9}")  # Mistral's rule, which suits every other provider too
_WORTH_FOLDING = 240


@dataclass(frozen=True)
class ModelRequest:
    messages: list[Message]
    tools: Schemas = ()
    aside: bool = False  # for the harness's own use, and so not shown as it streams
    weights: Sequence[float] = ()  # of the first messages, where they are known

    @property
    def weight(self) -> int:
        rest = map(weigh_message, self.messages[len(self.weights) :])
        return round(weigh_text(json.dumps(self.tools, separators=(",", ":"))) + sum([*self.weights, *rest]))

    def cannot_fit_in(self, tokens: int) -> bool:
        """No tokenizer packs plain text so tightly."""
        texts = (each["content"] for each in self.messages if isinstance(each["content"], str))
        return sum(len(" ".join(text.split())) for text in texts) > 8 * tokens + 2000


class Requests:
    """Builds the requests of one growing branch. It keeps the last, so that a step costs only what the step added."""

    def __init__(self) -> None:
        self._conversation: _Conversation | None = None

    def build(
        self, branch: Branch, harness: Harness, tools: Schemas, target: Target, compaction: Compaction | None = None
    ) -> ModelRequest:
        """`compaction` is one to try out, in place of the branch's latest."""
        briefing = next((each.text for each in branch.records if isinstance(each, Briefing)), "")
        terms = harness, target, compaction or branch.compaction, briefing
        if not self._conversation or self._conversation.terms != terms:
            self._conversation = _Conversation(*terms)
        return self._conversation.catch_up(branch, tools)


def build_request(branch: Branch, harness: Harness, tools: Schemas, target: Target) -> ModelRequest:
    return Requests().build(branch, harness, tools, target)


class _Conversation:
    def __init__(self, harness: Harness, target: Target, compaction: Compaction, briefing: str) -> None:
        self.terms = harness, target, compaction.model_copy(), briefing
        self.messages: list[Message] = [{"role": "system", "content": harness.prompt.system.strip()}]
        self._harness = harness
        self._target = target
        self._compaction = compaction
        self._weights: list[float] = []  # of each message but the last, which may yet grow
        self._next = compaction.cut  # the first record that has not been added
        self._ids: set[str] = set()
        self._open: dict[int, str] = {}  # ids of the unanswered calls, by position
        self._held: list[str] = []  # notes that must wait until those are answered
        self._sent = False  # whether the last message has gone out, and so must stay as it is
        self._answer = ""
        self.note(briefing)
        if compaction.cut:
            self.note(harness.note("compacted", standing=compaction.standing, summary=compaction.summary))

    def catch_up(self, branch: Branch, tools: Schemas) -> ModelRequest:
        for record in branch.since(self._next):
            self.add(record)
            self._next = record.id + 1
        closed = deepcopy(self) if self._open else self  # the open calls may yet get their results
        closed.close_calls()
        return ModelRequest(list(closed.messages), tools, weights=list(closed._weights))

    def add(self, record: Record) -> None:
        match record:
            case Result():
                self._result(record.call, self._observed(record))
            case Reply(fault=None):
                self.close_calls()
                self._reply(record)
            case Reply():
                self.close_calls()
                self._sent = True
            case Steering():
                self.note(self._harness.note("steering", text=record.text))
            case Request():
                self.close_calls()
                self._user(record.text)
            case Note():
                self.note(record.text)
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
            self._extend(tagged)
        else:
            self._user(tagged)

    def close_calls(self) -> None:
        for index in list(self._open):
            self._result(index, self._harness.note("not_run"))

    def _user(self, text: str) -> None:
        role = self.messages[-1]["role"]
        if role == "user" and not self._sent:
            self._extend(text)
            return
        if role in ("user", "tool"):
            self._append({"role": "assistant", "content": self._answer or "(stopped)"})
        self._append({"role": "user", "content": text})

    def _reply(self, reply: Reply) -> None:
        own = reply.target == self._target  # one model's reasoning means nothing to another, and may be refused
        message: Message = {"role": "assistant", "content": reply.text or None, **(reply.opaque if own else {})}
        for index, call in enumerate(reply.calls):
            usable = call.id not in self._ids and (own or _PORTABLE_ID.fullmatch(call.id))
            self._open[index] = call_id = call.id if usable else digest(f"{reply.id} {index}".encode())[:9]
            self._ids.add(call_id)
            message.setdefault("tool_calls", []).append(_wire_call(call, call_id, own=own))
        self._append(message)

    def _result(self, index: int, text: str) -> None:
        self._append({"role": "tool", "tool_call_id": self._open.pop(index), "content": text})
        while self._held and not self._open:
            self.note(self._held.pop(0))

    def _observed(self, result: Result) -> str:
        text, compaction, note = result.text, self._compaction, self._harness.note
        if result.source != "person" and len(text) > _WORTH_FOLDING:
            if result.id < compaction.fold:
                lines = count(text.count("\n") + 1, "line")
                return note("folded", outcome=result.outcome, lines=lines, ref=result.ref)
            if compaction.cap and result.id <= compaction.through:
                text = head_and_tail(text, compaction.cap)
        return f"{text}\n{note('cut', ref=result.ref)}" if result.full or text is not result.text else text

    def _extend(self, text: str) -> None:
        """In a new message, for an earlier request may hold the old one."""
        self.messages[-1] = self.messages[-1] | {"content": f"{self.messages[-1]['content']}\n\n{text}"}

    def _append(self, message: Message) -> None:
        self._weights.append(weigh_message(self.messages[-1]))
        self.messages.append(message)
        self._sent, self._answer = False, ""


def _wire_call(call: Call, call_id: str, *, own: bool) -> dict[str, Any]:
    function = {"name": call.name, "arguments": call.arguments}
    return {"id": call_id, "type": "function", "function": function, **(call.opaque if own else {})}
