"""Summarises the part of a conversation that is cut from the model's view."""

from collections.abc import Callable, Iterator, Sequence

from eca.core.errors import EcaError
from eca.core.records import Call, Note, Recalled, Record, Reply, Request, Result
from eca.core.state import Usage
from eca.core.text import head_and_tail, one_line
from eca.models.context.sizing import weigh_text
from eca.models.context.view import View
from eca.models.messages import ModelRequest

_INPUT_SHARE = 0.6  # of the window, for the text to be summarised
_WORDS_PER_TOKEN = 0.5
_MIN_PART_CHARS = 200


def summarise(view: View, cut: int, tokens: int, ask: Callable[[ModelRequest], Reply]) -> tuple[str, Usage | None]:
    """Summarise the records before `cut` in at most `tokens`.

    Returns the summary and the model request's usage.

    If the model request fails, a list of the tool calls is used as the summary.
    """
    assert view.window
    earlier, rules = view.branch.compaction, view.harness.context
    records = view.branch.between(earlier.cut - 1, cut - 1)
    parts, usage = list(_transcript(records)), None
    if "llm_summary" in rules.strategy and view.scaled(sum(map(weigh_text, parts))) > tokens:
        budget = view.window * _INPUT_SHARE - view.scaled(weigh_text(earlier.summary))
        text = "\n\n".join(filter(None, [earlier.summary, shorten_to_fit(parts, budget, view)]))
        prompt = view.harness.note("summarise", words=int(tokens * _WORDS_PER_TOKEN), transcript=text)
        try:
            reply = ask(ModelRequest.asking(prompt, internal=True))
        except EcaError:
            pass
        else:
            usage = reply.usage
            if reply.text and not reply.calls and reply.fault in (None, "cut_off"):
                return shorten_to_fit([reply.text.strip()], tokens, view), usage
    return shorten_to_fit(["\n".join(filter(None, [earlier.summary, *_outline(records)]))], tokens, view), usage


def shorten_to_fit(parts: Sequence[str], tokens: float, view: View) -> str:
    """Join the parts, shortening the longest until the text fits in `tokens`.

    If there are too many parts for that, cut out the middle of the joined text.
    """
    text, limit = "\n\n".join(parts), max(map(len, parts), default=0)
    while view.scaled(weigh_text(text)) > tokens:
        limit = limit * 4 // 5
        if len(parts) > 1 and limit < _MIN_PART_CHARS:
            return shorten_to_fit([text], tokens, view)
        text = "\n\n".join(head_and_tail(part, limit) for part in parts) if limit > 10 else ""
        if not text:
            break
    return text


def _transcript(records: Sequence[Record]) -> Iterator[str]:
    """Render the records as plain text, since some providers reject tool messages in a request without tools."""
    for record in records:
        match record:
            case Request():
                yield f"User: {record.text}"
                yield from (f"Attached {name}: {text}" for name, text in record.files.items())
                yield from (f"Attached the image {image.name}" for image in record.images)
            case Recalled():
                pass  # memory recalls it again if it is still relevant
            case Note():
                yield f"Harness: {record.text}"
            case Reply(fault=None):
                yield "\n".join([f"Agent: {record.text}", *(f"Call: {c.name} {c.arguments}" for c in record.calls)])
            case Result():
                yield f"Result {record.ref}: {record.text}"


def _outline(records: Sequence[Record]) -> Iterator[str]:
    """List what the model said and which tools it called, one line each."""
    calls: list[Call] = []
    for record in records:
        if isinstance(record, Reply) and not record.fault:
            calls = record.calls
            if record.text:
                yield f"- You said: {one_line(record.text, 200)}"
        elif isinstance(record, Result):
            yield f"- {calls[record.call]}: {record.outcome} ({record.ref})"
