"""Lets other processes watch a running step, and stop it.

A step reaches the log only when it is done. Until then, its streamed output is written to a file, which is emptied
after every step.
"""

import json
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from pydantic import BaseModel

from eca.core.events import Delta, Emit, Event, Retrying, StageProgress, StepSaved, ThreadEvent
from eca.core.home import Home
from eca.core.locks import holding, is_held

# SIGURG is ignored by default, so a stop request that arrives after the run has ended is harmless.
STOP = signal.SIGURG
_MAX_BYTES = 500_000


class Stream(BaseModel):
    """Everything that the current step has streamed so far."""

    text: str = ""
    reasoning: str = ""
    output: str = ""
    retry: str = ""


@contextmanager
def broadcasting(home: Home, thread: str, emit: Emit, *, is_stoppable: bool) -> Iterator[Emit]:
    """Yield an `emit` function that also writes streamed output to the thread's file.

    The file's first line is this process's id, or 0 if the run cannot be stopped by a signal.
    """
    path, is_stoppable = home.live(thread), is_stoppable and threading.current_thread() is threading.main_thread()
    with ExitStack() as stack:
        if is_stoppable:
            stack.enter_context(stoppable())
        stack.enter_context(holding(path, busy=f"Thread {thread} is in use by another eca process."))
        stack.callback(path.unlink)
        file = stack.enter_context(path.open("wb", buffering=0))
        start = file.write(b"%d\n" % (os.getpid() if is_stoppable else 0))

        stage_thread: str | None = None  # its output is shown as the workflow's own

        def write_and_emit(event: Event) -> None:
            nonlocal stage_thread
            stage_thread = event.child if isinstance(event, StageProgress) else stage_thread
            if isinstance(event, ThreadEvent) and event.thread not in (None, stage_thread):
                return emit(event)
            if file.tell() > (start if isinstance(event, StepSaved | Retrying) else _MAX_BYTES):
                file.truncate(file.seek(start))
            if isinstance(event, Delta | Retrying):
                text = event.text if isinstance(event, Delta) else event.message
                file.write(json.dumps([event.type, text]).encode() + b"\n")
            return emit(event)

        yield write_and_emit


@contextmanager
def stoppable() -> Iterator[None]:
    """Make the `STOP` signal raise KeyboardInterrupt, the first time that it arrives."""
    before = signal.signal(STOP, _stop_once)
    try:
        yield
    finally:
        signal.signal(STOP, before)


def stream_of(home: Home, thread: str) -> Stream:
    parts: dict[str, list[str]] = {}
    for line in _lines(home, thread)[1:]:
        with suppress(ValueError):  # the file was emptied while it was read
            kind, text = json.loads(line)
            parts.setdefault(kind, []).append(text)
    return Stream(**{kind: "".join(texts) for kind, texts in parts.items()})


def stop(home: Home, thread: str) -> bool:
    """Stop the thread's run as Ctrl-C would. Returns whether there was a run to stop."""
    if process := int(next(iter(_lines(home, thread)), 0)):
        os.kill(process, STOP)
    return bool(process)


def _lines(home: Home, thread: str) -> list[bytes]:
    """Read the complete lines of the thread's file. A file that a killed process left behind counts as empty."""
    try:
        return home.live(thread).read_bytes().split(b"\n")[:-1] if is_held(home.live(thread)) else []
    except FileNotFoundError:
        return []


def _stop_once(*_: object) -> None:
    signal.signal(STOP, signal.SIG_IGN)
    raise KeyboardInterrupt
