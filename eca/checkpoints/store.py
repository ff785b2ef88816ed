"""One object that gives access to everything in the database."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from eca.checkpoints.blobs import Blobs
from eca.checkpoints.inbox import Inbox
from eca.checkpoints.log import Log
from eca.checkpoints.queue import Queue
from eca.checkpoints.steps import Steps
from eca.checkpoints.threads import Thread, Threads, lock_name
from eca.checkpoints.trees import Trees
from eca.checkpoints.windows import Windows
from eca.config.agent import Agent
from eca.config.harness import Harness, resolve
from eca.config.options import ThreadOptions
from eca.core.branch import Branch
from eca.core.database import open_database
from eca.core.home import Home
from eca.core.state import State

_STORE_LOCK = "store"


class Store:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.database = open_database(home)
        self.blobs = Blobs(self.database)
        self.trees = Trees(self.blobs)
        self.log = Log(self.database)
        self.steps = Steps(self.database)
        self.threads = Threads(self.database)
        self.queue = Queue(self.database)
        self.windows = Windows(self.database)

    def close(self) -> None:
        self.database.close()

    @contextmanager
    def writing(self, thread: str, timeout: float = 0.5) -> Iterator[None]:
        """Lock the thread, so that no other process writes to it and `eca gc` deletes no blobs meanwhile."""
        in_use = f"Thread {thread} is in use by another eca process. Wait for it, or stop it with `eca cancel`."
        gc_running = "`eca gc` is running. Try again when it has finished."
        with (
            self.database.holding(lock_name(thread), busy=in_use, timeout=timeout),
            self.database.holding(_STORE_LOCK, busy=gc_running, shared=True, timeout=120),
        ):
            yield

    def is_in_use(self, thread: str) -> bool:
        return self.database.is_held(lock_name(thread))

    def sweeping(self) -> AbstractContextManager[None]:
        """Lock the whole store for garbage collection. Raises `Busy` if any thread is being written."""
        return self.database.holding(_STORE_LOCK, busy="")

    def inbox(self, thread: str) -> Inbox:
        return Inbox(self.database, thread)

    def branch(self, state: State) -> Branch:
        return Branch(self.log.ancestors(state.head))

    def latest_in(self, workspace: Path) -> Thread | None:
        """The thread with the most recent step in this workspace."""
        heads = self.steps.heads()
        here = (
            each
            for each in self.threads.all()
            if each.workspace == str(workspace) and each.id in heads and not each.is_child
        )
        return max(here, key=lambda each: heads[each.id].at, default=None)

    def options(self, state: State) -> ThreadOptions:
        return ThreadOptions.model_validate_json(self.blobs.get(state.options))

    def active_agent(self, state: State) -> Agent | None:
        """The custom agent that is active in this state, if any."""
        return Agent.model_validate_json(self.blobs.get(state.persona)) if state.persona else None

    def harness(self, state: State) -> Harness:
        return resolve(json.loads(self.blobs.get(state.harness)))

    def harness_id(self, state: State) -> str:
        """The harness's id, without loading the default harness, which would double the time of `eca show`."""
        return str(json.loads(self.blobs.get(state.harness))["id"])
