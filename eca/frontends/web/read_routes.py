"""The API routes that only read."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import PlainTextResponse, StreamingResponse
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import BaseModel, RootModel

from eca.core.errors import EcaError
from eca.core.state import Mode
from eca.engine.admin.memories import FactWithSources
from eca.engine.broadcast import Stream
from eca.engine.engine import Engine
from eca.engine.views.inspection import EvidenceView, StepDetails
from eca.engine.views.threads import Details, Listing
from eca.engine.views.timeline import TimelineEntry
from eca.frontends.web.cockpit import CockpitDep
from eca.graph.agent import AGENT

router = APIRouter()
_POLL_SECONDS = 0.1


class About(BaseModel):
    """What the page needs at startup: the server's defaults and the shape of the graph."""

    workspace: str
    model: str | None
    mode: Mode
    edges: list[tuple[str, str, str]]  # source node, target node and reason
    interrupts: list[str]


@router.get("/about")
def about(cockpit: CockpitDep) -> About:
    settings = cockpit.settings
    return About(
        workspace=str(cockpit.workspace),
        model=settings.model if settings.can_run else None,
        mode=Mode(cockpit.args.flags.get("mode", Mode.CODE)),
        edges=[(node, edge.to, edge.why) for node, edges in AGENT.edges.items() for edge in edges if node and edge.to],
        interrupts=sorted(AGENT.interrupts),
    )


@router.get("/memories")
def memories(cockpit: CockpitDep, thread: str | None = None) -> list[FactWithSources]:
    return cockpit.engine.memories(cockpit.workspace, thread).facts_with_sources()


@router.get("/threads")
def threads(cockpit: CockpitDep) -> list[Listing]:
    return cockpit.engine.threads()


@router.get("/threads/{thread}")
def show(thread: str, cockpit: CockpitDep) -> Details:
    return cockpit.engine.show(thread)


@router.get("/threads/{thread}/steps", response_model_exclude_defaults=True)
def steps(
    thread: str, cockpit: CockpitDep, last: Annotated[int | None, Query(gt=0, lt=2**31)] = None
) -> list[TimelineEntry]:
    head = cockpit.engine.store.steps.head(_existing_thread_id(thread, cockpit))
    return cockpit.engine.timeline(thread, max(-1, head.number - last) if last else -1)


@router.get("/threads/{thread}/steps/{step}")
def step_details(thread: str, step: str, cockpit: CockpitDep) -> StepDetails:
    return cockpit.engine.step_details(thread, step)


@router.get("/threads/{thread}/evidence/{ref}")
def evidence(thread: str, ref: str, cockpit: CockpitDep) -> EvidenceView:
    return cockpit.engine.evidence(thread, ref)


@router.get("/threads/{thread}/diff")
def diff(thread: str, cockpit: CockpitDep, start: str | None = None) -> PlainTextResponse:
    return PlainTextResponse(cockpit.engine.diff(thread, start).patch)


@router.get("/threads/{thread}/trace")
def trace(thread: str, cockpit: CockpitDep) -> StreamingResponse:
    lines = (f"{line}\n" for line in cockpit.engine.export(thread, "jsonl"))
    headers = {"Content-Disposition": f'attachment; filename="{cockpit.engine.listing(thread).id}.jsonl"'}
    return StreamingResponse(lines, media_type="application/jsonl", headers=headers)


def _existing_thread_id(thread: str, cockpit: CockpitDep) -> str:
    """Return the thread's id, or raise NotFound.

    The event stream uses this as a dependency, because an error status cannot be sent after the stream has begun.
    """
    return cockpit.engine.listing(thread).id


@router.get("/threads/{thread}/events", response_class=EventSourceResponse)
async def events(
    thread_id: Annotated[str, Depends(_existing_thread_id)],
    cockpit: CockpitDep,
    after: Annotated[int, Query(ge=-1, lt=2**31)] = -1,
    last_event_id: Annotated[int | None, Header(ge=-1, lt=2**31)] = None,
) -> AsyncIterator[ServerSentEvent]:
    """Stream a thread's new steps, status changes and live output as server-sent events."""
    poller = _ThreadPoller(cockpit.engine, thread_id, after if last_event_id is None else last_event_id)
    while not cockpit.is_closing():
        try:
            updates = await run_in_threadpool(poller.poll)
        except EcaError:
            return  # the client reconnects, and gets the error then
        for event in updates:
            yield event
        await asyncio.sleep(_POLL_SECONDS)


class _ThreadPoller:
    """Polls a thread for changes. It reads only stored data, so it works whichever process runs the thread."""

    def __init__(self, engine: Engine, thread: str, after: int) -> None:
        self._engine, self._thread, self._after = engine, thread, after
        self._status: object = None
        self._stream = Stream()

    def poll(self) -> list[ServerSentEvent]:
        """Return an event for each kind of change since the last call."""
        engine, thread, updates = self._engine, self._thread, []
        status = engine.listing(thread), engine.store.inbox(thread).waiting()
        if entries := engine.timeline(thread, self._after):
            self._after = entries[-1].step
            data = RootModel[list[TimelineEntry]](entries).model_dump_json(exclude_defaults=True)
            updates.append(ServerSentEvent(event="steps", id=str(self._after), raw_data=data))
        if status != self._status:
            self._status = status
            updates.append(ServerSentEvent(event="status", data=engine.show(thread)))
        if (stream := engine.stream(thread)) != self._stream:
            self._stream = stream
            updates.append(ServerSentEvent(event="stream", data=stream))
        return updates
