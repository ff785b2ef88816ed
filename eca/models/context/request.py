"""Converts a branch of the log into a model request.

No other module does this.

Every tool call is followed by exactly one result, and roles alternate as the strictest providers require. Between
compactions each request extends the previous one, so that prompt caches hit.
"""

import json
import re
from collections.abc import Iterator
from copy import deepcopy

from eca.config.harness import Harness
from eca.core.branch import Branch
from eca.core.files import digest
from eca.core.records import (
    Briefing,
    Compaction,
    Note,
    Outcome,
    Record,
    Reply,
    Request,
    Result,
    Steering,
    Target,
)
from eca.core.text import count, head_and_tail
from eca.models.messages import Message, ModelRequest, Part, Schemas

_PORTABLE_ID = re.compile(r"[A-Za-z0-9]{9}")  # Mistral's rule, which suits every other provider too
_MIN_FOLD_CHARS = 240


class RequestBuilder:
    """Builds the requests of one growing branch. It reuses the previous one, and converts only the new records."""

    def __init__(self) -> None:
        self._conversation: _Conversation | None = None

    def build(
        self, branch: Branch, harness: Harness, tools: Schemas, target: Target, compaction: Compaction | None = None
    ) -> ModelRequest:
        """Build the next request. Pass `compaction` to try it out in place of the branch's latest compaction."""
        briefing = next((each.text for each in branch.records if isinstance(each, Briefing)), "")
        inputs = harness, target, compaction or branch.compaction, briefing, digest(json.dumps(tools).encode())
        if not self._conversation or self._conversation.inputs != inputs:
            self._conversation = _Conversation(*inputs)
        return self._conversation.catch_up(branch, tools)


def build_request(branch: Branch, harness: Harness, tools: Schemas, target: Target) -> ModelRequest:
    return RequestBuilder().build(branch, harness, tools, target)


class _Conversation:
    """The messages built so far. They stay valid for as long as `inputs` does not change."""

    def __init__(self, harness: Harness, target: Target, compaction: Compaction, briefing: str, tools: str) -> None:
        self.inputs = harness, target, compaction.model_copy(), briefing, tools
        self._tools = tools  # their digest
        self.messages: list[Message] = [Message("system", (harness.prompt.system.strip(),))]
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
        if isinstance(record, Reply) and record.forgot_reasoning:
            self.messages = [each.without_reasoning() for each in self.messages]
            self._weights = [each.weight for each in self.messages[:-1]]
        match record:
            case Result():
                self._add_result(record.call, self._result_text(record), *self._images(record))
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
                files = (self._harness.note("attached", name=name, text=text) for name, text in record.files.items())
                self._add_user(*files, *self._images(record), record.text)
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
        elif self.messages[-1].role == "tool" and not self._last_was_sent:
            # A user message here would end the model's turn, and reasoning models would discard their reasoning.
            self._extend_last(tagged)
        else:
            self._add_user(tagged)

    def close_calls(self) -> None:
        """Give each unanswered call a result that says it was not run."""
        for index in list(self._open_calls):
            self._add_result(index, self._harness.note("not_run"))

    def _add_user(self, *parts: Part) -> None:
        role = self.messages[-1].role
        if role == "user" and not self._last_was_sent:
            self._extend_last(*parts)
            return
        if role in ("user", "tool"):
            self._append(Message("assistant", (self._answer or "(stopped)",)))
        self._append(Message("user", parts))

    def _add_reply(self, reply: Reply) -> None:
        same_target, calls = reply.target == self._target, []
        for index, call in enumerate(reply.calls):
            usable = call.id not in self._call_ids and (same_target or _PORTABLE_ID.fullmatch(call.id))
            self._open_calls[index] = call_id = call.id if usable else digest(f"{reply.id} {index}".encode())[:9]
            self._call_ids.add(call_id)
            calls.append(call if usable else call.model_copy(update={"id": call_id}))
        message = Message("assistant", (reply.text,), tuple(calls), reply.opaque if same_target else {})
        # Reasoning is signed for one model and for all that came before it, so a provider may refuse it after a change.
        is_valid = same_target and reply.id > self._compaction.id and reply.tools in ("", self._tools)
        self._append(message if is_valid else message.without_reasoning())

    def _images(self, record: Request | Result) -> Iterator[Part]:
        is_dropped = record.id < self._compaction.images
        for image in record.images:
            yield self._harness.note("image_dropped" if is_dropped else "image", name=image.name)
            if not is_dropped:
                yield image

    def _add_result(self, index: int, *parts: Part) -> None:
        self._append(Message("tool", parts, call_id=self._open_calls.pop(index)))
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
        is_cut = (result.full and not result.url) or text is not result.text
        return f"{text}\n{note('cut', ref=result.ref)}" if is_cut else text

    def _extend_last(self, *parts: Part) -> None:
        self.messages[-1] = self.messages[-1].extended(*parts)

    def _append(self, message: Message) -> None:
        self._weights.append(self.messages[-1].weight)
        self.messages.append(message)
        self._last_was_sent, self._answer = False, ""
