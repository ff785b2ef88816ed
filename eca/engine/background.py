"""Runs a thread in its own process, which can be stopped separately and keeps running if its parent is killed."""

import multiprocessing
import signal
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from operator import methodcaller
from pathlib import Path

from eca.config.flags import Flags
from eca.core.errors import EcaError
from eca.core.events import Event, Started, Stopped
from eca.core.home import Home
from eca.core.locks import Busy
from eca.core.state import Status
from eca.engine.args import RunArgs
from eca.engine.engine import Engine
from eca.engine.session import Session
from eca.engine.setup import resolve_settings

# Each process is forked from a server process that has already done the slow imports.
_PROCESSES = multiprocessing.get_context("forkserver")
_PRELOADED = ["eca.engine.driver"]


class Background:
    def __init__(self, home: Home, thread: str, args: RunArgs, action: Callable[[Session], Stopped]) -> None:
        """Start the process, and return once it has stored the input. `action` must be picklable.

        If the process rejects the input, its error is raised here.
        """
        self._thread, (_, self._pipe) = thread, start_process(_run, home, thread, args, action)
        self._latest = self._receive()

    def result(self) -> Stopped:
        """Wait for the run to stop, and return its result."""
        while not isinstance(self._latest, Stopped):
            self._latest = self._receive()
        return self._latest

    def _receive(self) -> Started | Stopped:
        try:
            message: Started | Stopped | Exception = self._pipe.recv()
        except EOFError:
            raise EcaError(f"The process that ran thread {self._thread} has died. Resume the thread.") from None
        if isinstance(message, Exception):
            raise message
        return message


def send_message(engine: Engine, thread: str, text: str, args: RunArgs, defaults: Flags) -> None:
    """Queue the user's message if the thread runs or waits. Otherwise, continue the thread with it in the background.

    The message never answers a question, because the user may have written it before the question came.
    """
    found = engine.store.threads.get(thread)
    if engine.listing(thread).status not in (Status.RUNNING, Status.QUEUED, Status.WAITING):
        Background(engine.home, found.id, args, methodcaller("handle_message", text))
    elif not engine.steer(thread, text, resolve_settings(engine.home, Path(found.project), defaults)):
        with suppress(Busy):  # the thread's own process is handling the message
            Background(engine.home, found.id, RunArgs(wait_seconds=5), Session.resume)


def start_process(function: Callable[..., None], *arguments: object) -> tuple[int, Connection]:
    """Call a function in a new process. Returns the process's id and the reading end of a pipe.

    The function gets the writing end as its last argument. The pipe closes when the process exits.
    """
    _PROCESSES.set_forkserver_preload([function.__module__, *_PRELOADED])
    ours, theirs = _PROCESSES.Pipe(duplex=False)
    with theirs:
        (process := _PROCESSES.Process(target=function, args=(*arguments, theirs))).start()
    assert process.pid
    return process.pid, ours


def interrupt_all() -> None:
    """Stop every background process as Ctrl-C would. Their threads can be resumed."""
    for process in multiprocessing.active_children():
        process.terminate()


def _run(home: Home, thread: str, args: RunArgs, action: Callable[[Session], Stopped], parent: Connection) -> None:
    def notify(message: Event | Exception) -> None:
        if isinstance(message, Started | Stopped | Exception):
            with suppress(BrokenPipeError):  # the parent may have stopped listening
                parent.send(message)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent gets a terminal's Ctrl-C too, and passes it on
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), Engine(home) as engine, engine.session(thread, args, notify) as session:
            for result in session.results(action):
                notify(result)
    except (EcaError, OSError) as error:
        notify(error)
