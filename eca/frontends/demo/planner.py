"""The `demo` model: a deterministic planner, not a language model. Like a real model, it sees only the request."""

import json
import re
from collections.abc import Sequence

from eca.core.events import Emit
from eca.core.records import Reply, Target
from eca.core.state import Usage
from eca.frontends.demo.intents import LATEST, UserIntent, parse_intents
from eca.models.context.request import Message, ModelRequest
from eca.models.draft import Draft, DraftCall

_MAX_INTENTS = 5  # with the final answer, that makes six model requests
_MAX_CHARS = 2000
_HELP_TEXT = (
    "I am the demo planner, a few fixed rules and not a language model. I can calculate, tell the time, remember and "
    f'recall, up to {_MAX_INTENTS} things in a short message. Try "Calculate 12 * 7 and remember the result as score", '
    '"What do you remember about score?" or "What time is it in Tokyo?"'
)


class Planner:
    """Replies with one tool call for each intent in the user's message, and then with a summary of the results."""

    def __init__(self, target: Target, emit: Emit) -> None:
        self._target, self._emit = target, emit

    def ask(self, request: ModelRequest) -> Reply:
        draft, messages = Draft(self._emit, usage=Usage(cost=0), finish="stop"), request.messages
        start = max(
            (n for n, each in enumerate(messages) if each["role"] == "user" and _without_notes(each)), default=0
        )
        message, results = _without_notes(messages[start]), _results(messages[start:])
        parsed = parse_intents(message) if len(message) <= _MAX_CHARS else [None]
        intents = [intent for intent in parsed if intent] if len(parsed) <= _MAX_INTENTS else []
        lines = [_report(intent, result) for intent, result in zip(intents, results, strict=False)]
        if len(results) < len(intents):
            intent = intents[len(results)]
            if arguments := _arguments(intent, results or _results(messages)):
                draft.calls = [DraftCall(f"demo{len(messages):05}", intent.tool, [json.dumps(arguments)])]
                return draft.reply(self._target)
            lines.append("There is no earlier result to use.")
        if len(intents) < len(parsed):
            lines.append(_HELP_TEXT)
        draft.add_text("\n".join(lines))
        return draft.reply(self._target)


def _without_notes(message: Message) -> str:
    """Return a message's text without the <harness> notes that eca adds."""
    return re.sub(r"(?s)<harness>\n.*?\n</harness>", "", message["content"]).strip()


def _results(messages: Sequence[Message]) -> list[str]:
    return [_without_notes(each) for each in messages if each["role"] == "tool"]


def _arguments(intent: UserIntent, results: Sequence[str]) -> dict[str, str] | None:
    """Return the arguments of the intent's tool call, or None if the call needs an earlier result and has none."""
    latest = next((each for each in reversed(results) if not each.startswith("Remembered")), "")
    value = re.fullmatch(r"(?:[^\[].* = |It is )(.+?)\.?", latest)
    if intent.tool == "remember":
        content = intent.subject or (value and f"{intent.name} is {value[1]}")
        return {"content": content, "key": intent.name} if content else None
    if intent.tool == "calculator" and LATEST in intent.subject:
        return {"expression": intent.subject.replace(LATEST, f"({value[1]})")} if value else None
    return {{"calculator": "expression", "local_time": "timezone", "recall": "query"}[intent.tool]: intent.subject}


def _report(intent: UserIntent, result: str) -> str:
    """Describe a tool's result for the user."""
    if intent.tool == "remember" and result.startswith("Remembered"):
        return f"Remembered: {intent.subject}." if intent.subject else f"Remembered as {intent.name}."
    if intent.tool != "recall":
        return result
    facts = re.findall(r"(?m)^\[m\d+\] \(.*?\).*?: (.*)", result)
    if matching := [fact for fact in facts if _stems(intent.subject) <= _stems(fact)]:
        return f"I remember: {'; '.join(matching)}."
    return f"I remember nothing{intent.subject and ' about '}{intent.subject}. {_HELP_TEXT}"


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]+", text.casefold())} - {""}
