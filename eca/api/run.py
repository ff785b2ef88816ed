"""`Run`, which runs a thread in the background of the calling program."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from queue import SimpleQueue
from threading import Event as Flag
from threading import Thread

from eca.core.events import Event, Started, Stopped
from eca.engine.args import RunArgs
from eca.engine.engine import Engine
from eca.engine.session import Session


class Run:
    """A thread that runs in the background until it ends or waits for a person, whether or not its events are read."""

    def __init__(
        self, open_engine: Callable[[], Engine], thread: str, args: RunArgs, action: Callable[[Session], Stopped]
    ) -> None:
        self.thread = thread
        self._events = SimpleQueue[Event | None]()
        self._has_started, self._should_stop = Flag(), Flag()
        self._outcome: Stopped | Exception | None = None
        args = replace(args, should_pause=self._should_stop.is_set)
        self._worker = Thread(target=self._work, args=(open_engine, args, action))
        self._worker.start()
        self._has_started.wait()
        if isinstance(self._outcome, Exception):
            raise self._outcome

    def __iter__(self) -> Iterator[Event]:
        """Yield the events that have not been read yet. The last event is the result."""
        while event := self._events.get():
            yield event
        self._events.put(None)
        self.result()

    def result(self) -> Stopped:
        """Wait for the run to stop, and return its result."""
        self._worker.join()
        if isinstance(self._outcome, Exception):
            raise self._outcome
        assert self._outcome
        return self._outcome

    def stop(self) -> None:
        """Stop the run after its current step, and wait for that. The thread is left as interrupted."""
        self._should_stop.set()
        self._worker.join()

    def _work(self, open_engine: Callable[[], Engine], args: RunArgs, action: Callable[[Session], Stopped]) -> None:
        try:
            with open_engine() as engine, engine.session(self.thread, args, self._on_event) as session:
                for result in session.results(action):
                    if isinstance(self._outcome, Stopped):  # the result of the task before a queued message
                        self._events.put(self._outcome)
                    self._outcome = result
            assert isinstance(self._outcome, Stopped)
            self._events.put(self._outcome)
        except Exception as error:
            self._outcome = error
        finally:
            self._events.put(None)
            self._has_started.set()

    def _on_event(self, event: Event) -> None:
        self._events.put(event)
        if isinstance(event, Started):
            self._has_started.set()
