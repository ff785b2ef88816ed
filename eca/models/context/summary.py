"""Summing up the part of a conversation that is cut from the view."""

from collections.abc import Callable, Iterator, Sequence

from eca.core.errors import EcaError
from eca.core.records import Call, Note, Recalled, Record, Reply, Request, Result
from eca.core.state import Usage
from eca.core.text import head_and_tail, one_line
from eca.models.context.request import ModelRequest
from eca.models.context.sizing import weigh_text
from eca.models.context.view import View

_INPUT_SHARE = 0.6  # of the window, for the text to be summed up
_WORDS_A_TOKEN = 0.5
_SHORTEST_PART = 200


def summarise(view: View, cut: int, tokens: int, ask: Callable[[ModelRequest], Reply]) -> tuple[str, Usage | None]:
    """A summary of at most `tokens`, and what asking for it cost. If the model fails, a list of the calls serves."""
    assert view.window
    earlier, rules = view.branch.compaction, view.harness.context
    records = view.branch.between(earlier.cut - 1, cut - 1)
    parts, usage = list(_transcript(records)), None
    if "llm_summary" in rules.strategy and view.scaled(sum(map(weigh_text, parts))) > tokens:
        budget = view.window * _INPUT_SHARE - view.scaled(weigh_text(earlier.summary))
        text = "\n\n".join(filter(None, [earlier.summary, fitted(parts, budget, view)]))
        prompt = view.harness.note("summarise", words=int(tokens * _WORDS_A_TOKEN), transcript=text)
        try:
            reply = ask(ModelRequest([{"role": "user", "content": prompt}], aside=True))
        except EcaError:
            pass
        else:
            usage = reply.usage
            if reply.text and not reply.calls and reply.fault in (None, "cut_off"):
                return fitted([reply.text.strip()], tokens, view), usage
    return fitted(["\n".join(filter(None, [earlier.summary, *_outline(records)]))], tokens, view), usage


def fitted(parts: Sequence[str], tokens: float, view: View) -> str:
    """Shorten the longest parts until all fit. If they are too many for that, cut from the middle of the whole."""
    text, limit = "\n\n".join(parts), max(map(len, parts), default=0)
    while view.scaled(weigh_text(text)) > tokens:
        limit = limit * 4 // 5
        if len(parts) > 1 and limit < _SHORTEST_PART:
            return fitted([text], tokens, view)
        text = "\n\n".join(head_and_tail(part, limit) for part in parts) if limit > 10 else ""
        if not text:
            break
    return text


def _transcript(records: Sequence[Record]) -> Iterator[str]:
    """As plain text: some providers refuse tool messages in a request that offers no tools."""
    for record in records:
        match record:
            case Request():
                yield f"User: {record.text}"
            case Recalled():
                pass  # memory gives it again, where it still matters
            case Note():
                yield f"Harness: {record.text}"
            case Reply(fault=None):
                yield "\n".join([f"Agent: {record.text}", *(f"Call: {c.name} {c.arguments}" for c in record.calls)])
            case Result():
                yield f"Result {record.ref}: {record.text}"


def _outline(records: Sequence[Record]) -> Iterator[str]:
    calls: list[Call] = []
    for record in records:
        if isinstance(record, Reply) and not record.fault:
            calls = record.calls
            if record.text:
                yield f"- You said: {one_line(record.text, 200)}"
        elif isinstance(record, Result):
            yield f"- {calls[record.call]}: {record.outcome} ({record.ref})"
