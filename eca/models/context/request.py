"""Converts a branch of the log into a model request.

No other module does this.

Every tool call is followed by exactly one result, and roles alternate as the strictest providers require. Between
compactions each request extends the previous one, so that prompt caches hit.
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

Message = dict[str, Any]  # in the Chat Completions format
Schemas = Sequence[dict[str, Any]]

_PORTABLE_ID = re.compile(r"[A-Za-z0-9]{9}")  # Mistral's rule, which suits every other provider too
_MIN_FOLD_CHARS = 240


@dataclass(frozen=True)
class ModelRequest:
    """The messages and tool schemas of one model request, before conversion to a provider's wire format."""

    messages: list[Message]
    tools: Schemas = ()
    internal: bool = False  # made for eca's own use, such as a summary, so the reply is not streamed to the user
    weights: Sequence[float] = ()  # token estimates already computed for the first messages

    @property
    def weight(self) -> int:
        """The estimated size of the request in tokens."""
        rest = map(weigh_message, self.messages[len(self.weights) :])
        return round(weigh_text(json.dumps(self.tools, separators=(",", ":"))) + sum([*self.weights, *rest]))

    def cannot_fit_in(self, tokens: int) -> bool:
        """Whether the messages hold more text than any tokenizer could pack into this many tokens."""
        texts = (each["content"] for each in self.messages if isinstance(each["content"], str))
        return sum(len(" ".join(text.split())) for text in texts) > 8 * tokens + 2000


class RequestBuilder:
    """Builds the requests of one growing branch. It reuses the previous one, and converts only the new records."""

    def __init__(self) -> None:
        self._conversation: _Conversation | None = None

    def build(
        self, branch: Branch, harness: Harness, tools: Schemas, target: Target, compaction: Compaction | None = None
    ) -> ModelRequest:
        """Build the next request. Pass `compaction` to try it out in place of the branch's latest compaction."""
        briefing = next((each.text for each in branch.records if isinstance(each, Briefing)), "")
        inputs = harness, target, compaction or branch.compaction, briefing
        if not self._conversation or self._conversation.inputs != inputs:
            self._conversation = _Conversation(*inputs)
        return self._conversation.catch_up(branch, tools)


def build_request(branch: Branch, harness: Harness, tools: Schemas, target: Target) -> ModelRequest:
    return RequestBuilder().build(branch, harness, tools, target)


class _Conversation:
    """The messages built so far. They stay valid for as long as `inputs` does not change."""

    def __init__(self, harness: Harness, target: Target, compaction: Compaction, briefing: str) -> None:
        self.inputs = harness, target, compaction.model_copy(), briefing
        self.messages: list[Message] = [{"role": "system", "content": harness.prompt.system.strip()}]
        self._harness = harness
        self._target = target
        self._compaction = compaction
        self._weights: list[float] = []  # token estimate of each message but the last, which may still grow
        self._next_record = compaction.cut  # the first record that has not been added
        self._call_ids: set[str] = set()
        self._open_calls: dict[int, str] = {}  # ids of the unanswered calls, by position
        self._held_notes: list[str] = []  # notes that wait until the open calls are answered
        self._last_was_sent = False  # a message that was already sent to the model must not change
        self._answer = ""
        self.add_note(briefing)
        if compaction.cut:
            self.add_note(harness.note("compacted", standing=compaction.standing, summary=compaction.summary))

    def catch_up(self, branch: Branch, tools: Schemas) -> ModelRequest:
        """Add the branch's new records, and return the resulting request."""
        for record in branch.since(self._next_record):
            self.add(record)
            self._next_record = record.id + 1
        closed = deepcopy(self) if self._open_calls else self  # a copy, as the open calls may still get results
        closed.close_calls()
        return ModelRequest(list(closed.messages), tools, weights=list(closed._weights))

    def add(self, record: Record) -> None:
        match record:
            case Result():
                self._add_result(record.call, self._result_text(record))
            case Reply(fault=None):
                self.close_calls()
                self._add_reply(record)
            case Reply():
                self.close_calls()
                self._last_was_sent = True
            case Steering():
                self.add_note(self._harness.note("steering", text=record.text))
            case Request():
                self.close_calls()
                self._add_user(record.text)
            case Note():
                self.add_note(record.text)
            case Outcome():
                self._answer = record.answer or ""

    def add_note(self, text: str) -> None:
        """Add a note from eca to the model. It is never a system message, as some providers move those to the front."""
        if not text:
            return
        tagged = f"<harness>\n{text}\n</harness>"
        if self._open_calls:
            self._held_notes.append(text)
        elif self.messages[-1]["role"] == "tool" and not self._last_was_sent:
            # A user message here would end the model's turn, and reasoning models would discard their reasoning.
            self._extend_last(tagged)
        else:
            self._add_user(tagged)

    def close_calls(self) -> None:
        """Give each unanswered call a result that says it was not run."""
        for index in list(self._open_calls):
            self._add_result(index, self._harness.note("not_run"))

    def _add_user(self, text: str) -> None:
        role = self.messages[-1]["role"]
        if role == "user" and not self._last_was_sent:
            self._extend_last(text)
            return
        if role in ("user", "tool"):
            self._append({"role": "assistant", "content": self._answer or "(stopped)"})
        self._append({"role": "user", "content": text})

    def _add_reply(self, reply: Reply) -> None:
        same_target = reply.target == self._target  # a model cannot use another's reasoning, and may reject it
        message: Message = {"role": "assistant", "content": reply.text or None, **(reply.opaque if same_target else {})}
        for index, call in enumerate(reply.calls):
            usable = call.id not in self._call_ids and (same_target or _PORTABLE_ID.fullmatch(call.id))
            self._open_calls[index] = call_id = call.id if usable else digest(f"{reply.id} {index}".encode())[:9]
            self._call_ids.add(call_id)
            message.setdefault("tool_calls", []).append(_wire_call(call, call_id, same_target=same_target))
        self._append(message)

    def _add_result(self, index: int, text: str) -> None:
        self._append({"role": "tool", "tool_call_id": self._open_calls.pop(index), "content": text})
        while self._held_notes and not self._open_calls:
            self.add_note(self._held_notes.pop(0))

    def _result_text(self, result: Result) -> str:
        """Return a tool result as the model sees it: whole, shortened, or folded to a ref by the compaction."""
        text, compaction, note = result.text, self._compaction, self._harness.note
        if result.source != "person" and len(text) > _MIN_FOLD_CHARS:
            if result.id < compaction.fold:
                lines = count(text.count("\n") + 1, "line")
                return note("folded", outcome=result.outcome, lines=lines, ref=result.ref)
            if compaction.cap and result.id <= compaction.through:
                text = head_and_tail(text, compaction.cap)
        return f"{text}\n{note('cut', ref=result.ref)}" if result.full or text is not result.text else text

    def _extend_last(self, text: str) -> None:
        """Append text to the last message. The message is copied, because an earlier request may still hold it."""
        self.messages[-1] = self.messages[-1] | {"content": f"{self.messages[-1]['content']}\n\n{text}"}

    def _append(self, message: Message) -> None:
        self._weights.append(weigh_message(self.messages[-1]))
        self.messages.append(message)
        self._last_was_sent, self._answer = False, ""


def _wire_call(call: Call, call_id: str, *, same_target: bool) -> dict[str, Any]:
    function = {"name": call.name, "arguments": call.arguments}
    return {"id": call_id, "type": "function", "function": function, **(call.opaque if same_target else {})}
