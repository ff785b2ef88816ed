"""The budget of working time. When it is spent, the run is stopped as by Ctrl-C, even in the middle of a step."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from eca.checkpoints.store import Store
from eca.core.errors import EcaError
from eca.core.text import duration
from eca.engine.steps import add_step, own_wait

_MIN_RECORDED_SECONDS = 0.5
_POLL_SECONDS = 0.05


class OutOfTime(EcaError):
    def __init__(self) -> None:
        super().__init__("The budget of working time is spent. Resume with a higher --max-time.")


class _Either(threading.Event):
    """An event that is set when either of two others is."""

    def __init__(self, *events: threading.Event) -> None:
        super().__init__()
        self._events = events

    def is_set(self) -> bool:
        return any(each.is_set() for each in self._events)

    def wait(self, timeout: float | None = None) -> bool:
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while not self.is_set() and (left := deadline - time.monotonic()) > 0:
            time.sleep(min(left, _POLL_SECONDS))
        return self.is_set()


class TimeLimit:
    """Counts a task's working time during one run."""

    def __init__(self, budget: float, spent: float) -> None:
        self.expired = threading.Event()
        self._budget, self._spent, self._started_at = budget, spent, time.monotonic()
        self._timer = threading.Timer(budget - spent, self.expired.set)
        self._timer.daemon = True
        if spent >= budget:
            self.expired.set()

    def or_sooner(self, stop: threading.Event | None) -> threading.Event:
        """The event that stops the run, given the caller's own."""
        return _Either(self.expired, stop) if stop else self.expired

    @property
    def seconds(self) -> float:
        return self._spent + time.monotonic() - self._started_at

    @contextmanager
    def counting(self, thread: str, store: Store) -> Iterator[None]:
        """Each step stores the time so far. If the run stops inside a node, a step of its own stores the rest."""
        self._started_at = time.monotonic()
        self._timer.start()
        try:
            yield
        finally:
            self._timer.cancel()
            head = store.steps.head(thread)
            state, seconds = head.state, self.seconds
            has_grown = seconds - state.task.seconds > _MIN_RECORDED_SECONDS
            has_run_out = state.task.seconds < self._budget <= seconds
            if head.next and (has_grown or has_run_out) and not own_wait(head, store):
                state.task.seconds = seconds
                add_step(store, thread, head, state, f"Stopped after {duration(seconds)} of work")
