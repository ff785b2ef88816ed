"""How other processes watch a step that is under way, and stop it.

The log has each step once it is done. Until then, what streams is in a file that is emptied at every step.
"""

import json
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from pydantic import BaseModel

from eca.core.events import Delta, Emit, Event, Retrying, StepSaved
from eca.core.home import Home
from eca.core.locks import holding, is_held

# A process that no longer listens for this one ignores it, so a late request harms nothing.
STOP = signal.SIGURG
_MOST_BYTES = 500_000


class Stream(BaseModel):
    """All that the step under way has streamed."""

    text: str = ""
    reasoning: str = ""
    output: str = ""
    retry: str = ""


@contextmanager
def broadcasting(home: Home, thread: str, emit: Emit, *, is_stoppable: bool) -> Iterator[Emit]:
    """Gives an `emit` that also writes to the file. Its first line names the process, if that can be stopped."""
    path, is_stoppable = home.live(thread), is_stoppable and threading.current_thread() is threading.main_thread()
    with ExitStack() as stack:
        if is_stoppable:
            stack.enter_context(stoppable())
        stack.enter_context(holding(path, busy=f"Thread {thread} is in use by another eca process."))
        stack.callback(path.unlink)
        file = stack.enter_context(path.open("wb", buffering=0))
        start = file.write(b"%d\n" % (os.getpid() * is_stoppable))

        def tell(event: Event) -> None:
            if file.tell() > (start if isinstance(event, StepSaved | Retrying) else _MOST_BYTES):
                file.truncate(file.seek(start))
            if isinstance(event, Delta | Retrying):
                text = event.text if isinstance(event, Delta) else event.message
                file.write(json.dumps([event.type, text]).encode() + b"\n")
            emit(event)

        yield tell


@contextmanager
def stoppable() -> Iterator[None]:
    """Let `STOP` raise KeyboardInterrupt, once."""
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
    """As Ctrl-C would. Returns whether there was a run to stop."""
    if process := int(next(iter(_lines(home, thread)), 0)):
        os.kill(process, STOP)
    return bool(process)


def _lines(home: Home, thread: str) -> list[bytes]:
    """Whole lines, and none that a killed process has left."""
    try:
        return home.live(thread).read_bytes().split(b"\n")[:-1] if is_held(home.live(thread)) else []
    except FileNotFoundError:
        return []


def _stop_once(*_: object) -> None:
    signal.signal(STOP, signal.SIG_IGN)
    raise KeyboardInterrupt
