"""A thread's current branch as JSON Lines or Markdown."""

import json
import re
from collections.abc import Iterator, Sequence

from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.core.hooks import HookRun
from eca.core.records import (
    Briefing,
    Decision,
    Note,
    Outcome,
    ProofResult,
    Record,
    Reply,
    Request,
    Result,
    TestEvidence,
    Verdict,
)
from eca.core.stages import StageCommand, StageWork, Visit
from eca.core.text import fenced
from eca.engine.views.inspection import EvidenceView
from eca.engine.views.threads import Checkpoint, Listing


def as_jsonl(thread: Listing, steps: Sequence[Step], store: Store) -> Iterator[str]:
    """Yield a line for the thread and then, for each step, lines for the records that it wrote and for the step."""
    yield json.dumps({"type": "thread", **thread.model_dump(mode="json")})
    branch, head = store.branch(steps[-1].state), 0
    for step in steps:
        previous, head = head, step.state.head
        for record in branch.between(previous, head):
            yield json.dumps({"type": "record", **EvidenceView.of(record, store).model_dump(mode="json")})
        yield json.dumps({"type": "step", **Checkpoint.of(step).model_dump(mode="json")})


def as_markdown(thread: Listing, steps: Sequence[Step], store: Store) -> Iterator[str]:
    yield f"# Thread {thread.id}\n\nStatus: {thread.status}\n"
    for record in store.branch(steps[-1].state).records:
        yield from (f"{block}\n" for block in _blocks(record, store) if block)


def _blocks(record: Record, store: Store) -> Iterator[str]:
    match record:
        case Request():
            yield from ("## User", _prose(record.text))
        case Reply(fault=None):
            yield from ("## Model", _prose(record.text))
            for call in record.calls:
                yield f"Calls `{call.name}`:"
                yield _fenced(json.dumps(call.values, indent=2, ensure_ascii=False), "json")
        case Result() | TestEvidence() | StageCommand() | StageWork() | HookRun():
            title = {
                "hook": "Hook",
                "check": "Check",
                "tests": "Wider tests",
                "stage_command": "Command",
                "stage_work": "Changes",
            }.get(record.kind, "Result")
            yield f"**{title}** ({record.ref}, {record.outcome})"
            yield _fenced(f"$ {record.command}\n{record.text}" if record.command else record.text)
            yield _fenced(EvidenceView.of(record, store).diff, "diff")
        case Briefing() | Note() if record.text:
            yield from (f"**Harness** ({record.ref})", _fenced(record.text))
        case Visit():
            yield f"## Stage {record.stage}: {record.result.status}" + (
                f" (thread {record.thread})" if record.thread else ""
            )
            yield _prose(record.reason)
            yield _prose(store.blobs.get(record.output).decode()) if record.thread and record.output else ""
        case ProofResult():
            yield from (f"**Proof** ({record.ref})", *map(_prose, record.proof.lines()))
        case Decision():
            yield f"**{'--yes' if record.automatic else 'User'}** {'agreed' if record.approved else 'refused'}."
            yield _prose(record.text)
        case Verdict():
            yield f"**Gate** {'accepted' if record.accepted else 'refused'}: {_prose(record.reason)}"
        case Outcome():
            yield from (f"## Outcome: {record.status}", _prose(record.answer or ""))
            facts = [*(f"Changed {path}" for path in record.changed_files), *record.notes, *record.warnings]
            yield "\n".join(f"- {_prose(fact)}" for fact in facts)


def _fenced(text: str, language: str = "") -> str:
    return fenced(text, language) if text.strip() else ""


def _prose(text: str) -> str:
    """Return plain text unchanged. Text that could open a tag, an image, a heading or a fence goes in a code block."""
    return f"\n{_fenced(text)}" if re.search(r"<[A-Za-z/!?]|!\[|^\s*(```|~~~|#)", text, re.MULTILINE) else text
