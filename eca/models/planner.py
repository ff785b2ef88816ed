"""The model `demo`: a deterministic planner, and no language model. Like one, it sees only the request."""

import json
import re
from collections.abc import Sequence

from eca.core.events import Emit
from eca.core.options import Target
from eca.core.records import Reply
from eca.core.state import Usage
from eca.models.draft import Draft, DraftCall
from eca.models.request import Message, ModelRequest
from eca.models.wishes import LATEST, Wish, wishes_in

_MOST_WISHES = 5  # and then the answer, which makes six steps
_MOST_CHARS = 2000
_ABILITIES = (
    "I am the demo planner, a few fixed rules and not a language model. I can calculate, tell the time, remember and "
    f'recall, up to {_MOST_WISHES} things in a short message. Try "Calculate 12 * 7 and remember the result as score", '
    '"What do you remember about score?" or "What time is it in Tokyo?"'
)


class Planner:
    def __init__(self, target: Target, emit: Emit) -> None:
        self._target, self._emit = target, emit

    def ask(self, request: ModelRequest) -> Reply:
        draft, messages = Draft(self._emit, usage=Usage(cost=0), finish="stop"), request.messages
        start = max((n for n, each in enumerate(messages) if each["role"] == "user" and _own_words(each)), default=0)
        message, results = _own_words(messages[start]), _results(messages[start:])
        heard = wishes_in(message) if len(message) <= _MOST_CHARS else [None]
        wishes = [wish for wish in heard if wish] if len(heard) <= _MOST_WISHES else []
        said = [_report(wish, result) for wish, result in zip(wishes, results, strict=False)]
        if len(results) < len(wishes):
            wish = wishes[len(results)]
            if arguments := _arguments(wish, results or _results(messages)):
                draft.calls = [DraftCall(f"demo{len(messages):05}", wish.tool, [json.dumps(arguments)])]
                return draft.reply(self._target)
            said.append("There is no result to go on from.")
        draft.say("\n".join(said + [_ABILITIES] * (len(wishes) < len(heard))))
        return draft.reply(self._target)


def _own_words(message: Message) -> str:
    return re.sub(r"(?s)<harness>\n.*?\n</harness>", "", message["content"]).strip()


def _results(messages: Sequence[Message]) -> list[str]:
    return [_own_words(each) for each in messages if each["role"] == "tool"]


def _arguments(wish: Wish, results: Sequence[str]) -> dict[str, str] | None:
    """None if it needs a result, and there is none."""
    latest = next((each for each in reversed(results) if not each.startswith("Remembered")), "")
    value = re.fullmatch(r"(?:[^\[].* = |It is )(.+?)\.?", latest)
    if wish.tool == "remember":
        content = wish.subject or (value and f"{wish.name} is {value[1]}")
        return {"content": content, "key": wish.name} if content else None
    if wish.tool == "calculator" and LATEST in wish.subject:
        return {"expression": wish.subject.replace(LATEST, f"({value[1]})")} if value else None
    return {{"calculator": "expression", "local_time": "timezone", "recall": "query"}[wish.tool]: wish.subject}


def _report(wish: Wish, result: str) -> str:
    if wish.tool == "remember" and result.startswith("Remembered"):
        return f"Remembered: {wish.subject}." if wish.subject else f"Remembered as {wish.name}."
    if wish.tool != "recall":
        return result
    facts = re.findall(r"(?m)^\[m\d+\] \(.*?\).*?: (.*)", result)
    if about := [fact for fact in facts if _stems(wish.subject) <= _stems(fact)]:
        return f"I remember: {'; '.join(about)}."
    return f"I remember nothing{wish.subject and ' about '}{wish.subject}. {_ABILITIES}"


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]+", text.casefold())} - {""}
