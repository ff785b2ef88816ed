"""A thread as an append-only list: each step, with what it added to the conversation."""

from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel

from eca.checkpoints.store import Store
from eca.core.files import file_names
from eca.core.records import Check, Outcome, Record, Reply, Request, Result, Steering, TestEvidence, id_of
from eca.core.text import one_line
from eca.engine.views.threads import Checkpoint

# A record can be cited by several steps. It is shown only with the step that adds it to the conversation.
_KIND_SHOWN_BY_NODE: dict[str | None, type[Record]] = {
    None: Request,
    "recall": Steering,
    "plan": Reply,
    "act": Reply,
    "record": Result,
    "verify": Check,
    "prove": TestEvidence,
    "finish": Outcome,
}
_BATCH = 5000


class Card(BaseModel):
    """One item of the conversation. Outputs and diffs are left out, and can be fetched by `ref`."""

    kind: Literal["user", "reply", "result", "check", "outcome"]
    ref: str
    text: str = ""
    reasoning: str = ""
    calls: list[tuple[str, str]] = []  # each call's tool name and subject
    call: int = 0  # which of the latest reply's calls a result answers
    ok: bool = True
    outcome: str = ""
    changed: list[str] = []
    notes: list[str] = []
    warnings: list[str] = []
    proof: list[str] = []  # its lines
    level: str = ""


class TimelineEntry(Checkpoint):
    parent: int | None = None  # the parent step's number; after a rewind, that is not the previous step
    cards: Sequence[Card] = ()


def entries(store: Store, thread: str, after: int) -> Iterator[TimelineEntry]:
    """Yield the steps numbered above `after`, from every branch, in the order of their numbers."""
    steps = store.steps.after(thread, after)
    numbers = {step.key: step.number for step in steps}
    numbers |= store.steps.numbers({step.parent for step in steps if step.parent} - numbers.keys())
    ids = [id_of(ref) for step in steps if step.node in _KIND_SHOWN_BY_NODE for ref in step.evidence]
    records = {
        key: each for n in range(0, len(ids), _BATCH) for key, each in store.log.get_many(ids[n : n + _BATCH]).items()
    }
    for step in steps:
        entry = TimelineEntry.of(step)
        entry.parent = numbers.get(step.parent or 0)
        if kind := _KIND_SHOWN_BY_NODE.get(step.node):
            cited = (records[id_of(ref)] for ref in step.evidence)
            entry.cards = [card for each in cited if isinstance(each, kind) and (card := _card(each))] or ()
        yield entry


def _card(record: Record) -> Card | None:
    match record:
        case Request():
            return Card(kind="user", ref=record.ref, text=record.text)
        case Reply(fault=None):
            calls = [(call.name, one_line(call.subject, 200)) for call in record.calls]
            return Card(kind="reply", ref=record.ref, text=record.text, reasoning=record.reasoning, calls=calls)
        case Result() | TestEvidence():
            return Card(
                kind="result" if isinstance(record, Result) else "check",
                ref=record.ref,
                text=one_line(record.command, 200),
                call=record.call if isinstance(record, Result) else 0,
                ok=record.ok,
                outcome=record.outcome if record.ok or record.ending else one_line(record.text, 200),
                changed=file_names(record.changes)[:20],
            )
        case Outcome():
            fields = record.model_dump(include={"notes", "warnings"}) | {"changed": record.changed_files[:100]}
            fields |= {"proof": record.proof.lines(), "level": record.proof.level} if record.proof else {}
            return Card(kind="outcome", ref=record.ref, text=record.answer or "", outcome=record.status, **fields)
    return None
