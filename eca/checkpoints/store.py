"""Everything that is kept in the database, behind one object."""

import json

from eca.checkpoints.blobs import Blobs
from eca.checkpoints.log import Log
from eca.checkpoints.steps import Steps
from eca.checkpoints.threads import Threads
from eca.checkpoints.trees import Trees
from eca.checkpoints.windows import Windows
from eca.core.branch import Branch
from eca.core.database import Database
from eca.core.harness import Harness, resolve
from eca.core.home import Home
from eca.core.options import Options
from eca.core.records import Evidence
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

    def branch(self, state: State) -> Branch:
        return Branch(self.log.ancestors(state.head))

    def output(self, evidence: Evidence) -> str:
        """The whole of it, where the model was given only its head and tail."""
        return self.blobs.get(evidence.full).decode() if evidence.full else evidence.text

    def options(self, state: State) -> Options:
        return Options.model_validate_json(self.blobs.get(state.options))

    def harness(self, state: State) -> Harness:
        return resolve(json.loads(self.blobs.get(state.harness)))
