"""The trace: what eca did and how long it took, as JSON Lines. It holds no text from the user, the model or a tool."""

import itertools
import json
import time
import uuid
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from eca.checkpoints.steps import Step
from eca.config.harness import Harness
from eca.core.branch import Branch
from eca.core.errors import UsageError
from eca.core.events import Event, Retrying, Stopped
from eca.core.records import Audit, Check, Compaction, Extensions, ProofResult, Recalled, Record, Reply, Result, Verdict
from eca.core.state import Ruling, State, Status

Entry = tuple[str, dict[str, Any]]


def check_trace(path: Path) -> None:
    """Raise `UsageError` if the trace file cannot be written."""
    try:
        path.open("a").close()
    except OSError as error:
        raise UsageError(f"Cannot write the trace to {path}: {error.strerror}. Name another file.") from None


class Trace:
    """Writes the trace of one run. A span is written when it ends, so a killed run lacks its last spans."""

    def __init__(self, path: Path, head: Step, harness: Harness) -> None:
        self._path, self._harness, self._state = path, harness, head.state
        self._run, self._ids = uuid.uuid4().hex, itertools.count(1)
        self._began = self._last = time.monotonic()
        self._write("harness", {"thread": head.thread, **harness.identity, "genes": harness.genes})

    def record_event(self, event: Event) -> None:
        if isinstance(event, Retrying):
            self._write("policy.retries", event.model_dump(exclude={"type", "message"}))
        elif isinstance(event, Stopped):
            ended = {"thread": event.thread, "status": event.status, **event.usage.model_dump()}
            self._write("span.agent", ended | {"duration_ms": _ms_since(self._began)})

    def start_node_clock(self) -> None:
        """Start timing the first node now, so that its duration does not include the slow imports."""
        self._last = time.monotonic()

    def record_step(self, step: Step, branch: Branch) -> None:
        before, now, took = self._state, step.state, _ms_since(self._last)
        self._state, self._last, written = now, time.monotonic(), branch.between(before.head, now.head)
        for kind, data in _spans(step, written, branch):
            self._write(kind, {"step": step.number, **data, "duration_ms": took})
        policies = [entry for record in written for entry in _record_policies(record, now, self._harness)]
        for kind, data in (*policies, *_state_policies(step, before, now, branch)):
            self._write(f"policy.{kind}", {"step": step.number, **data})

    def _write(self, kind: str, data: dict[str, Any]) -> None:
        line = {"run_id": self._run, "event_id": next(self._ids), "event_type": kind}
        line |= {"timestamp": datetime.now(UTC).isoformat(), "iteration": self._state.task.steps, "data": data}
        with self._path.open("a") as file:
            file.write(json.dumps(line) + "\n")


def _spans(step: Step, written: Sequence[Record], branch: Branch) -> Iterator[Entry]:
    for record in written:
        if isinstance(record, Reply):
            about = {"model": record.target.model, "calls": len(record.calls), "fault": record.fault}
            yield "span.model", about | record.usage.model_dump()
        elif isinstance(record, Compaction) and record.usage:
            yield "span.model", {"purpose": "summary", **record.usage.model_dump()}
        elif isinstance(record, Result) and step.node == "run_tool":
            about = {"tool": branch.call(record.call).name, "ref": record.ref, "changes": len(record.changes)}
            yield "span.tool", about | record.model_dump(include={"ok", "ending", "exit_code"})
    yield "span.node", {"node": step.node, "next": step.next, "why": step.why}


def _record_policies(record: Record, state: State, harness: Harness) -> Iterator[Entry]:
    """Yield the policy events that a record shows."""
    match record:
        case Compaction():
            yield "context", {"action": "compacted", **record.model_dump(include={"fold", "cut", "cap"})}
        case Recalled() if record.text:
            yield "context", {"action": "recalled", "chars": len(record.text)}
        case Reply(fault="overflow"):
            yield "context", {"action": "overflowed", "window": record.window}
        case Reply() if record.fault:
            yield "retries", {"category": record.fault, "attempt": state.task.bad_replies}
        case Check():
            yield "verification", {"action": "checked", "ok": record.ok, "exit_code": record.exit_code}
        case ProofResult():
            yield "verification", {"action": "proved", "level": record.proof.level, "broken": len(record.proof.broken)}
        case Audit():
            yield (
                "verification",
                {"action": "audited", "claims": len(record.findings), "unsupported": len(record.objections)},
            )
        case Verdict():
            yield (
                "verification",
                {"action": "accepted" if record.accepted else "refused", "repairs": state.task.repairs},
            )
        case Extensions() if record.has_skills:
            yield "skills", {"action": "offered", **harness.skills.model_dump()}


def _state_policies(step: Step, before: State, now: State, branch: Branch) -> Iterator[Entry]:
    """Yield the policy events that a step's change of state shows."""
    task = now.task
    for name in task.reminded[len(before.task.reminded) :] if step.agent_node == "recall" else ():
        yield "budgets" if name.endswith(" steps") else "guards", {"action": "reminded", "reminder": name}
    if task.ending and not before.task.ending and task.ending.status is Status.LIMIT:
        yield "budgets", {"action": "spent", "steps": task.steps, "tokens": task.usage.tokens, "cost": task.usage.cost}
    if task.call and step.node == "screen" and task.call.ruling in (Ruling.REFUSE, Ruling.APPROVE, Ruling.REPEAT):
        action = {Ruling.REFUSE: "refused", Ruling.APPROVE: "asked", Ruling.REPEAT: "found a loop"}[task.call.ruling]
        yield "guards", {"action": action, "tool": branch.call(task.call.index).name}
    if task.call and step.node == "run_tool" and branch.call(task.call.index).name == "skill":
        yield "skills", {"action": "loaded"}


def _ms_since(moment: float) -> float:
    return round((time.monotonic() - moment) * 1000, 1)
