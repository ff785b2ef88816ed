"""Collects a reply as it streams in. eca acts only on a complete reply whose tool arguments parse strictly."""

import json
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from eca.core.events import Delta, Emit
from eca.core.records import Call, Reply, ReplyFault, Target
from eca.core.state import Usage
from eca.core.text import one_line, valid_unicode
from eca.models.failures import Failure
from eca.models.protocols.finish_reasons import classify

_MAX_DEPTH = 64  # nesting of a call's arguments; pydantic, which serialises them in events, fails at about 250


@dataclass
class DraftCall:
    """A tool call that is still arriving. `opaque` holds provider fields that must be sent back unchanged."""

    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    opaque: dict[str, Any] = field(default_factory=dict)

    @property
    def text(self) -> str:
        """The arguments. If the same JSON object was sent twice in a row, it counts once."""
        text = "".join(self.arguments).strip() or "{}"
        with suppress(ValueError, RecursionError):
            first, end = json.JSONDecoder().raw_decode(text)
            return text[:end] if end < len(text) and json.loads(text[end:]) == first else text
        return text


@dataclass
class Draft:
    """A reply that is still arriving. A protocol reader fills it in, and `reply` validates it."""

    emit: Emit
    text: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    calls: list[DraftCall] = field(default_factory=list)
    opaque: dict[str, Any] = field(default_factory=dict)
    usage: Usage = field(default_factory=Usage)
    finish: str | None = None

    def add_text(self, text: str) -> None:
        """Append text to the reply, and emit it for display."""
        self.text.append(text)
        self.emit(Delta(type="text", text=valid_unicode(text)))

    def add_reasoning(self, text: str) -> None:
        self.reasoning.append(text)
        self.emit(Delta(type="reasoning", text=valid_unicode(text)))

    def set_finish(self, reason: str) -> None:
        """Record a finish reason. A good reason never replaces a bad one: some gateways end any stream with `stop`."""
        if self.finish is None or classify(self.finish) == "complete":
            self.finish = reason

    def reply(self, target: Target) -> Reply:
        """Build the finished reply. Raises `Failure` if it ended early, was refused or has an unknown finish reason."""
        if self.finish is None:
            raise Failure("cut_stream", "the reply ended early")
        finish, text = classify(self.finish), _join_surrogates("".join(self.text))
        if finish == "refused":
            said = f" ({one_line(text, 300)})" if text.strip() else ""
            raise Failure("refused", f"the model or a content filter ended the reply with `{self.finish}`{said}")
        if finish == "unknown":
            raise Failure("server_error", f"the reply ended with `{self.finish}`, so it may be incomplete")
        # A gateway may stream one call twice. Calls with different ids are different calls, however alike.
        distinct = {(each.id or number, each.name, each.text): each for number, each in enumerate(self.calls)}
        calls = [_parse_call(each) for each in distinct.values()]
        valid = [call for call in calls if call]
        fault: ReplyFault | None = None
        if finish == "cut_off":
            fault = "cut_off"
        elif finish == "malformed" or len(valid) < len(calls):
            fault = "malformed"
        elif not calls and not text.strip():
            fault = "empty"
        return Reply(
            target=target,
            text=text if text.strip() else "",
            calls=[] if fault else valid,
            reasoning=_join_surrogates("".join(self.reasoning)),
            opaque=json.loads(_join_surrogates(json.dumps(self.opaque, ensure_ascii=False))),
            usage=self.usage,
            fault=fault,
        )


def _parse_call(draft: DraftCall) -> Call | None:
    """Return the call, or None if it is malformed.

    Arguments are never repaired: closing the quote of a cut-off `rm -rf build/tm` would make it ready to run.
    """
    arguments = draft.text
    try:
        values = json.loads(arguments)
        json.dumps(values, ensure_ascii=False, allow_nan=False).encode()  # fails on NaN and on a lone surrogate
    except (ValueError, RecursionError):
        return None
    if not isinstance(values, dict) or _is_deeper(values, _MAX_DEPTH) or not draft.name:
        return None
    name = re.sub(r"[^\w-]", "_", draft.name.strip(), flags=re.ASCII)[:64]  # providers refuse any other name
    return Call(
        id=valid_unicode(draft.id) or secrets.token_hex(5)[:9], name=name, arguments=arguments, opaque=draft.opaque
    )


def _is_deeper(value: object, levels: int) -> bool:
    """Whether a JSON value nests more than this many lists and objects."""
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deeper(child, levels - 1) for child in children)


def _join_surrogates(text: str) -> str:
    """Join surrogate pairs that were split between chunks, and replace any unpaired surrogate."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
