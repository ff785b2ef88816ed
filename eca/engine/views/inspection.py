"""Detailed views of a thread: one step's state and model request, and the records that it cites as evidence."""

import json
from typing import Any

from pydantic import BaseModel, JsonValue

from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.core.branch import Branch
from eca.core.errors import NotFound
from eca.core.records import (
    Call,
    CopyRun,
    Evidence,
    Extensions,
    FileChanges,
    Intent,
    Jump,
    Record,
    Reply,
    Result,
    id_of,
)
from eca.engine.views.threads import Details
from eca.models.context.request import build_request
from eca.models.protocols.quirks import wire_body
from eca.models.protocols.wire import WireOptions
from eca.tools.catalogue import Toolbox
from eca.workspace.diffs import patch


class StepDetails(Details):
    call: Call | None  # the call that this step handled
    exhibits: list["EvidenceView"]  # the records that this step cites
    state: dict[str, JsonValue]
    request: dict[str, Any]
    request_sent: bool  # if False, this step sent no request, and `request` shows the conversation at this step

    @classmethod
    def within(cls, thread: Thread, step: Step, store: Store) -> "StepDetails":
        state = step.state
        branch, harness = store.branch(state), store.harness(state)
        reply = next(branch.latest(Reply)) if step.agent_node in ("plan", "act") else None
        if reply:
            tools = json.loads(store.blobs.get(reply.tools))
            request = build_request(Branch(branch.before(reply.id)), harness, tools, reply.target)
            request = request.without_reasoning() if reply.forgot_reasoning else request
            options = WireOptions(store.blobs.get, reply.streamed, reply.effort, reply.known_window)
            body = wire_body(request, reply.target, reply.quirks, options)
        else:
            target = store.options(state).target
            tools = Toolbox(harness, next(branch.latest(Extensions), None), store.active_agent(state)).schemas
            body = wire_body(build_request(branch, harness, tools, target), target, (), WireOptions(store.blobs.get))
        cited = list(filter(None, (branch.find(id_of(ref)) for ref in step.evidence)))
        open_index = state.task.call.index if state.task.call else None
        index = next((each.call for each in cited if isinstance(each, Result)), open_index)
        return cls(
            call=None if index is None else branch.call(index),
            exhibits=[EvidenceView.of(each, store) for each in cited],
            **Details.at(thread, step, store).model_dump() | {"waiting": state.task.waiting},
            state=state.model_dump(mode="json"),
            request=body,
            request_sent=reply is not None,
        )


class EvidenceView(BaseModel):
    """A record, together with the stored output and diff that it refers to by digest."""

    ref: str
    kind: str
    record: dict[str, JsonValue]
    output: str | None = None
    diff: str = ""

    @classmethod
    def of(cls, record: Record, store: Store) -> "EvidenceView":
        changes = record.changes if isinstance(record, FileChanges | Intent | Jump) else []
        return cls(
            ref=record.ref,
            kind=record.kind,
            record=record.model_dump(mode="json"),
            output=store.blobs.output(record) if isinstance(record, Evidence | CopyRun) else None,
            diff=patch(changes, store.blobs).decode(errors="replace"),
        )


def open_ref(thread: str, ref: str, store: Store) -> Record:
    """Return the record that a ref names. Raises `NotFound` unless a step of the thread cites it."""
    record = store.log.get(id_of(ref))
    if record is None or all(ref not in step.evidence for step in store.steps.all(thread)):
        raise NotFound(f"Thread {thread} has no evidence {ref}. `eca history {thread}` shows the refs in brackets.")
    return record
