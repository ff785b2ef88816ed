"""The way in for every front end."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

from eca.checkpoints.store import Store
from eca.checkpoints.threads import check_id
from eca.core.events import Emit
from eca.core.home import Home
from eca.core.locks import holding
from eca.engine.views import Checkpoint, Details, Listing

if TYPE_CHECKING:
    from eca.engine.session import Session
    from eca.engine.setup import Given


class Engine:
    def __init__(self, home: Home | None = None) -> None:
        self.home = home or Home()
        self.store = Store(self.home)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.store.close()

    def new_id(self) -> str:
        while self.store.threads.find(thread := secrets.token_hex(3)):
            pass
        return thread

    def threads(self) -> list[Listing]:
        """Oldest first."""
        threads, heads = self.store.threads.all(), self.store.steps.heads()
        return [Listing.of(thread, heads[thread.id], self.store) for thread in threads]

    def show(self, thread: str) -> Details:
        return Details.at(self.store.threads.get(thread), self.store.steps.head(thread), self.store)

    def history(self, thread: str) -> list[Checkpoint]:
        self.store.threads.get(thread)
        return [Checkpoint.of(step) for step in self.store.steps.branch(self.store.steps.head(thread))]

    @contextmanager
    def session(self, thread: str, given: "Given", emit: Emit) -> Iterator["Session"]:
        """Become the thread's one writer."""
        from eca.engine.session import Session  # it loads the tools, which readers do not need

        busy = f"Thread {thread} is in use by another eca process. Wait for that one, or stop it with Ctrl-C."
        with holding(self.home.thread_lock(check_id(thread)), busy=busy):
            yield Session(self.store, thread, given, emit)
