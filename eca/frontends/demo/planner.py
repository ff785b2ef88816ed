"""The `demo` model: a deterministic planner, not a language model. Like a real model, it sees only the request."""

import json
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from eca.core.events import Emit
from eca.core.records import Reply, Target
from eca.core.state import Usage
from eca.frontends.demo.intents import LATEST, UNNAMED, UserIntent, parse_intents
from eca.models.draft import Draft, DraftCall
from eca.models.messages import Message, ModelRequest

_MAX_INTENTS = 5  # with the final answer, that makes six model requests
_MAX_CHARS = 2000
_HELP_TEXT = (
    "I am the demo planner, a few fixed rules and not a language model. I can calculate, tell the time, remember and "
    f'recall, up to {_MAX_INTENTS} things in a short message. Try "Calculate 12 * 7 and remember the result as score", '
    '"What do you remember about score?" or "What time is it in Tokyo?"'
)


class _Turn(NamedTuple):
    """One message of the user, and the results of the calls that it has led to."""

    parsed: Sequence[UserIntent | None]
    results: list[str]


class Planner:
    """Replies with one tool call for each intent in the user's message, and then with a summary of the results."""

    def __init__(self, target: Target, emit: Emit) -> None:
        self._target, self._emit = target, emit

    def ask(self, request: ModelRequest) -> Reply:
        draft, messages = Draft(self._emit, usage=Usage(cost=0), finish="stop"), request.messages
        turns = _turns(messages)
        parsed, results = turns[-1]
        intents = [intent for intent in parsed if intent]
        lines = [_report(intent, result) for intent, result in zip(intents, results, strict=False)]
        if len(results) < len(intents):
            intent = intents[len(results)]
            if arguments := _arguments(intent, _latest_result(turns)):
                draft.calls = [DraftCall(f"demo{len(messages):05}", intent.tool, [json.dumps(arguments)])]
                return draft.reply(self._target)
            lines.append("There is no earlier result to use.")
        if len(intents) < len(parsed):
            lines.append(_HELP_TEXT)
        draft.add_text("\n".join(lines))
        return draft.reply(self._target)


def _turns(messages: Sequence[Message]) -> list[_Turn]:
    starts = [n for n, each in enumerate(messages) if each.role == "user" and _without_notes(each)] or [0]
    turns = []
    for start, end in pairwise([*starts, len(messages)]):
        text = _without_notes(messages[start])
        parsed = parse_intents(text) if len(text) <= _MAX_CHARS else [None]
        results = [_without_notes(each) for each in messages[start:end] if each.role == "tool"]
        turns.append(_Turn(parsed if len(parsed) <= _MAX_INTENTS else [None], results))
    return turns


def _latest_result(turns: Sequence[_Turn]) -> str:
    """What "it" means in the next intent. After a clause that was not understood, "it" means nothing."""
    latest = ""
    for parsed, results in turns:
        left = list(results)
        for intent in parsed:
            if intent and not left:
                break
            result = left.pop(0) if intent else ""
            latest = latest if intent and intent.tool == "remember" else result
    return latest


def _without_notes(message: Message) -> str:
    """Return a message's text without the <harness> notes that eca adds."""
    return re.sub(r"(?s)<harness>\n.*?\n</harness>", "", message.text).strip()


def _arguments(intent: UserIntent, latest: str) -> dict[str, str] | None:
    """Return the arguments of the intent's tool call, or None if the call needs an earlier result and has none."""
    value = re.fullmatch(r"(?:[^\[].* = |It is )(.+?)\.?", latest)
    if intent.tool == "remember":
        # A fact must come from the user's words or an output, and the user has not said the default name.
        content = intent.subject or (value and (latest if intent.name == UNNAMED else f"{intent.name} is {value[1]}"))
        return {"content": content, "key": intent.name} if content else None
    if intent.tool == "calculator" and LATEST in intent.subject:
        return {"expression": intent.subject.replace(LATEST, f"({value[1]})")} if value else None
    return {{"calculator": "expression", "local_time": "timezone", "recall": "query"}[intent.tool]: intent.subject}


def _report(intent: UserIntent, result: str) -> str:
    """Describe a tool's result for the user."""
    if intent.tool == "remember":
        if not result.startswith("Remembered"):
            return 'I could not remember that. Say it in full, as in "Remember that my score is 7".'
        return f"Remembered: {intent.subject}." if intent.subject else f"Remembered as {intent.name}."
    if intent.tool != "recall":
        return result
    facts = re.findall(r"(?m)^\[m\d+\] \(.*?\)(.*?): (.*)", result)
    if matching := [fact for key, fact in facts if _stems(intent.subject) <= _stems(f"{key} {fact}")]:
        return f"I remember: {'; '.join(matching)}."
    return f"I remember nothing{intent.subject and ' about '}{intent.subject}. {_HELP_TEXT}"


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]+", text.casefold())} - {""}
