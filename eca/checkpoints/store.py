"""Everything that is kept in the database, behind one object."""

import json
from pathlib import Path

from eca.checkpoints.inbox import Inbox
from eca.checkpoints.steps import Steps
from eca.checkpoints.threads import Thread, Threads
from eca.checkpoints.trees import Trees
from eca.checkpoints.windows import Windows
from eca.conventions.agent import Agent
from eca.core.blobs import Blobs
from eca.core.branch import Branch
from eca.core.database import Database
from eca.core.harness import Harness, resolve
from eca.core.home import Home
from eca.core.log import Log
from eca.core.options import Options
from eca.core.state import State


class Store:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.database = Database(home)
        self.blobs = Blobs(self.database)
        self.trees = Trees(self.blobs)
        self.log = Log(self.database)
        self.steps = Steps(self.database)
        self.threads = Threads(self.database)
        self.windows = Windows(self.database)

    def close(self) -> None:
        self.database.close()

    def inbox(self, thread: str) -> Inbox:
        return Inbox(self.database, thread)

    def branch(self, state: State) -> Branch:
        return Branch(self.log.ancestors(state.head))

    def latest_in(self, workspace: Path) -> Thread | None:
        """The thread that last took a step there."""
        heads = self.steps.heads()
        here = (each for each in self.threads.all() if each.workspace == str(workspace) and each.id in heads)
        return max(here, key=lambda each: heads[each.id].at, default=None)

    def options(self, state: State) -> Options:
        return Options.model_validate_json(self.blobs.get(state.options))

    def persona(self, state: State) -> Agent | None:
        return Agent.model_validate_json(self.blobs.get(state.persona)) if state.persona else None

    def harness(self, state: State) -> Harness:
        return resolve(json.loads(self.blobs.get(state.harness)))
