"""`GET /api/threads/ID/events`, which streams a thread's changes."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import RootModel

from eca.core.errors import EcaError
from eca.engine.broadcast import Stream
from eca.engine.engine import Engine
from eca.engine.views.overview import Fingerprint, LiveThread
from eca.engine.views.timeline import TimelineEntry
from eca.frontends.web import markdown
from eca.frontends.web.cockpit import CockpitDep

router = APIRouter()
_POLL_SECONDS = 0.1


def _existing_thread_id(thread: str, cockpit: CockpitDep) -> str:
    """Return the thread's id, or raise NotFound. An error status cannot be sent once the stream has begun."""
    return cockpit.engine.store.threads.get(thread).id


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
        began = time.monotonic()
        try:
            updates = await run_in_threadpool(poller.poll)
        except EcaError:
            return  # the client reconnects, and gets the error then
        took = time.monotonic() - began
        for event in updates:
            yield event
        await asyncio.sleep(max(_POLL_SECONDS, min(took, 0.5)))  # so that a large thread does not fill a core


class _ThreadPoller:
    """Polls a thread for changes. It reads only stored data, so it works whichever process runs the thread."""

    def __init__(self, engine: Engine, thread: str, after: int) -> None:
        self._engine, self._thread, self._after = engine, thread, after
        self._fingerprint: Fingerprint | None = None
        self._stream = Stream()

    def poll(self) -> list[ServerSentEvent]:
        """Return an event for each kind of change since the last call."""
        engine, thread, updates = self._engine, self._thread, []
        now = Fingerprint.load(thread, engine.store)
        if entries := markdown.with_markdown(engine.timeline(thread, self._after)):
            self._after = entries[-1].step
            data = RootModel[list[TimelineEntry]](entries).model_dump_json(exclude_defaults=True)
            updates.append(ServerSentEvent(event="steps", id=str(self._after), raw_data=data))
        if now != self._fingerprint:
            live = LiveThread.load(thread, engine.store)
            # If the status changed between the two reads, it may change back, so send it again next time.
            self._fingerprint = now if now.listing.status is live.status else None
            updates.append(ServerSentEvent(event="status", data=live))
        if (stream := engine.stream(thread)) != self._stream:
            self._stream = stream
            streamed = stream.model_dump() | {"markdown": markdown.parse(stream.text)}
            updates.append(ServerSentEvent(event="stream", data=streamed))
        return updates
