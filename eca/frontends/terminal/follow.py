"""Follows a thread that another process is running: for `eca show --follow`, and after a wait is settled elsewhere."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from eca.core.database import Disconnected
from eca.core.events import Emit, Stopped
from eca.core.state import Status, Waiting
from eca.engine.engine import Engine
from eca.engine.status import waiting_at
from eca.frontends.terminal import reports
from eca.frontends.terminal.escaping import json_text

_POLL_SECONDS = 0.25
BUSY_ELSEWHERE = "Another process is running this thread, so your answer was not used."


class Settled(Exception):
    """Another process has answered the question, or has moved the thread on. The message is for the user."""


@dataclass(frozen=True)
class Wait:
    """A question that this process asks without holding the thread's lock, so that another process may answer it."""

    engine: Engine
    thread: str
    waiting: Waiting
    step: int  # the thread's latest step; `waiting.step` is a child's step if a child asks

    @classmethod
    def of(cls, engine: Engine, thread: str, waiting: Waiting) -> Self:
        own_step = None if waiting.thread else waiting.step
        return cls(engine, thread, waiting, own_step or engine.store.steps.head(thread).number)

    def check(self) -> None:
        """Raise `Settled` unless the question is still open."""
        store = self.engine.store
        with suppress(Disconnected):  # the question stays, and storing its answer reports the problem
            asker = store.threads.find(self.waiting.thread or self.thread)
            now = waiting_at(store.steps.head(asker.id), store) if asker else None
            if now is None or now.step != self.waiting.step:
                raise Settled("This was settled elsewhere, so no answer from here was used.")

    def follow(self, show: Emit, should_stop: Callable[[], bool] = bool) -> Stopped | None:
        """Show the thread's further steps until no process runs it, and return its result, or None if told to stop."""
        from eca.engine.views.step_events import events_of

        engine, store, after = self.engine, self.engine.store, self.step
        while not should_stop():
            with suppress(Disconnected):
                is_busy = store.is_in_use(self.thread) or engine.listing(self.thread).status is Status.QUEUED
                steps = store.steps.after(self.thread, after)
                for step in steps:
                    after = step.number
                    for event in events_of(step, store):
                        show(event)
                if not (is_busy or steps):
                    result = engine.result(self.thread)
                    if not store.is_in_use(self.thread) and store.steps.head(self.thread).number == after:
                        return result
            time.sleep(_POLL_SECONDS)
        return None


def follow_thread(engine: Engine, thread: str, *, as_json: bool) -> Status:
    """Print the thread's steps as they are stored, until it ends or waits. Returns its final status."""
    after, status = -1, Status.RUNNING
    while status in (Status.RUNNING, Status.QUEUED):
        if after >= 0:
            time.sleep(_POLL_SECONDS)
        try:
            status, entries = engine.listing(thread).status, engine.timeline(thread, after)
        except Disconnected:
            time.sleep(1)  # keep trying, because the workers also wait for the database to come back
            continue
        for entry in entries:
            after = entry.step
            if as_json:
                print(json.dumps({"type": "step", **entry.model_dump(mode="json")}), flush=True)
            else:
                reports.show(reports.history([entry]))
        if entries:  # the status may have been read between two of these steps, so poll again
            status = Status.RUNNING
    if as_json:
        print(json_text(engine.result(thread)))
    else:
        reports.show(reports.details(engine.show(thread)))
    return status
