"""Running a thread in a process of its own, which can be stopped alone and outlives a killed parent."""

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

# Each is forked from one that has done the slow imports.
_PROCESSES = multiprocessing.get_context("forkserver")
_PRELOADED = ["eca.engine.driver", "openai.resources"]


class Background:
    def __init__(self, home: Home, thread: str, args: RunArgs, action: Callable[[Session], Stopped]) -> None:
        """Returns once the input is stored, or raises what was wrong with it. `action` must be picklable."""
        self._thread, (_, self._news) = thread, fork_off(_run, home, thread, args, action)
        self._latest = self._receive()

    def result(self) -> Stopped:
        while not isinstance(self._latest, Stopped):
            self._latest = self._receive()
        return self._latest

    def _receive(self) -> Started | Stopped:
        try:
            news: Started | Stopped | Exception = self._news.recv()
        except EOFError:
            raise EcaError(f"The process that ran thread {self._thread} has died. Resume the thread.") from None
        if isinstance(news, Exception):
            raise news
        return news


def send_message(engine: Engine, thread: str, text: str, args: RunArgs, defaults: Flags) -> None:
    """Queue the user's message for a thread that is running, or else continue the thread with it in the background."""
    found = engine.store.threads.get(thread)
    if engine.listing(thread).status not in (Status.RUNNING, Status.QUEUED):
        Background(engine.home, found.id, args, methodcaller("say", text))
    elif not engine.steer(thread, text, resolve_settings(engine.home, Path(found.project), defaults)):
        with suppress(Busy):  # the thread's own process has taken the message up
            Background(engine.home, found.id, RunArgs(wait_seconds=5), Session.resume)


def fork_off(function: Callable[..., None], *arguments: object) -> tuple[int, Connection]:
    """Returns the process's id, and a pipe whose other end it gets as a last argument, and which ends when it does."""
    _PROCESSES.set_forkserver_preload([function.__module__, *_PRELOADED])
    ours, theirs = _PROCESSES.Pipe(duplex=False)
    with theirs:
        (process := _PROCESSES.Process(target=function, args=(*arguments, theirs))).start()
    assert process.pid
    return process.pid, ours


def interrupt_all() -> None:
    """Each stops as at Ctrl-C, and can be resumed."""
    for process in multiprocessing.active_children():
        process.terminate()


def _run(home: Home, thread: str, args: RunArgs, action: Callable[[Session], Stopped], parent: Connection) -> None:
    def tell(news: Event | Exception) -> None:
        if isinstance(news, Started | Stopped | Exception):
            with suppress(BrokenPipeError):  # nobody need be listening
                parent.send(news)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent gets a terminal's Ctrl-C too, and passes it on
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), Engine(home) as engine, engine.session(thread, args, tell) as session:
            for result in session.results(action):
                tell(result)
    except (EcaError, OSError) as error:
        tell(error)
