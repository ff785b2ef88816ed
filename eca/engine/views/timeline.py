"""A thread as an append-only list: each step, with what it added to the conversation."""

from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel, JsonValue

from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.core.files import file_names
from eca.core.hooks import HookRun
from eca.core.records import Check, Outcome, Proof, Record, Reply, Request, Result, Steering, TestEvidence, id_of
from eca.core.stages import StageCommand, StageWork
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

    kind: Literal["user", "reply", "result", "check", "stage", "hook", "outcome"]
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
    tests: Proof | None = None  # the proof, with the name of each test
    thread: str = ""  # of a stage that has one
    is_edited: bool = False  # a person wrote this result for a fork
    attached: list[str] = []  # the names of a message's files and images
    markdown: list[JsonValue] = []  # the text as a tree; only the cockpit fills it in


class TimelineEntry(Checkpoint):
    parent: int | None = None  # the parent step's number; after a rewind, that is not the previous step
    cards: Sequence[Card] = ()


def entries(store: Store, thread: str, after: int) -> Iterator[TimelineEntry]:
    """Yield the steps numbered above `after`, from every branch, in the order of their numbers."""
    steps = store.steps.after(thread, after)
    numbers = {step.key: step.number for step in steps}
    numbers |= store.steps.numbers({step.parent for step in steps if step.parent} - numbers.keys())
    ids = [id_of(ref) for step in steps if _kinds_shown(step) for ref in step.evidence]
    records = {
        key: each for n in range(0, len(ids), _BATCH) for key, each in store.log.get_many(ids[n : n + _BATCH]).items()
    }
    for step in steps:
        entry = TimelineEntry.of(step)
        entry.parent = numbers.get(step.parent or 0)
        if kinds := _kinds_shown(step):
            cited = (records[id_of(ref)] for ref in step.evidence)
            shown = (each for each in cited if isinstance(each, kinds) or (not step.node and _is_edited(each)))
            entry.cards = [card for each in shown if (card := _card(each))] or ()
        yield entry


def _is_edited(record: Record) -> bool:
    return isinstance(record, Result) and record.source == "edited"


def _kinds_shown(step: Step) -> tuple[type[Record], ...]:
    if step.node and step.is_workflow:
        return (StageCommand, StageWork, Outcome)
    if step.node == "run_hooks":
        return (HookRun, Steering)
    return (kind,) if (kind := _KIND_SHOWN_BY_NODE.get(step.node)) else ()


def _card(record: Record) -> Card | None:
    match record:
        case Request():
            attached = [*record.files, *(image.name for image in record.images)]
            return Card(kind="user", ref=record.ref, text=record.text, attached=attached)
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
                is_edited=_is_edited(record),
            )
        case HookRun():
            return Card(
                kind="hook",
                ref=record.ref,
                text=one_line(f"{record.event}: {record.command}", 200),
                ok=record.ok,
                outcome=record.outcome,
                changed=file_names(record.changes)[:20],
            )
        case StageCommand() | StageWork():
            thread = record.thread if isinstance(record, StageWork) else ""
            return Card(
                kind="stage",
                ref=record.ref,
                text=thread or one_line(record.command, 200),
                ok=record.ok,
                outcome=record.outcome,
                changed=file_names(record.changes)[:20],
                thread=thread,
            )
        case Outcome():
            fields = record.model_dump(include={"notes", "warnings"}) | {"changed": record.changed_files[:100]}
            if proof := record.proof:
                fields |= {"proof": proof.lines(), "level": proof.level, "tests": proof}
            return Card(kind="outcome", ref=record.ref, text=record.answer or "", outcome=record.status, **fields)
    return None
