"""What a node works with, beside the state."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from eca.checkpoints.inbox import Inbox
from eca.checkpoints.journal import Journal
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.config.harness import Harness
from eca.config.options import ThreadOptions
from eca.config.settings import Settings
from eca.core.branch import Branch
from eca.core.errors import suggest
from eca.core.events import Emit
from eca.core.records import Evidence, Extensions, NewFact, Note, Reply, Result, id_of
from eca.core.state import State, Usage
from eca.memory.memory import Memory
from eca.memory.sourcing import Unsourced
from eca.models.context.request import ModelRequest, Requests
from eca.models.context.view import View
from eca.nodes.effects.ownership import Ownership
from eca.permissions.calls import Permission, Permissions
from eca.processes.jobs import Jobs
from eca.tools.catalogue import Toolbox
from eca.tools.context import ToolContext, ToolError
from eca.tools.mcp.pool import Pool
from eca.tools.registry import Tool
from eca.workspace.snapshots import Snapshots


@dataclass
class RunContext:
    options: ThreadOptions
    harness: Harness
    settings: Settings
    store: Store
    journal: Journal
    snapshots: Snapshots
    jobs: Jobs
    memory: Memory
    inbox: Inbox
    servers: Pool
    thread: Thread
    ask: Callable[[ModelRequest], Reply]
    emit: Emit
    toolbox: Toolbox = field(init=False)
    has_loaded_extensions: bool = False  # whether this process has looked for skills and servers
    has_looked_for_missing: bool = False
    recorded_permission: Callable[[], Permission] | None = None  # in a replay, since the files have changed since
    _following: object = None
    _requests: Requests = field(default_factory=Requests)

    @cached_property
    def workspace(self) -> Path:
        return Path(self.options.workspace)

    @property
    def project(self) -> Path:
        return Path(self.thread.project)

    @cached_property
    def ownership(self) -> Ownership:
        return Ownership(self.store, self.thread, self.snapshots, self.jobs)

    @property
    def tools(self) -> dict[str, Tool]:
        return self.toolbox.tools

    @cached_property
    def schemas_digest(self) -> str:
        """They are stored, so that a request can be shown exactly after the tools have changed."""
        return self.store.blobs.put(json.dumps(self.toolbox.schemas).encode())

    def follow(self, state: State) -> None:
        """Take up the agent and the equipment that the state names."""
        if self._following != (wanted := (state.persona, state.extensions)):
            extensions = self.journal.get(state.extensions, Extensions) if state.extensions else None
            self.toolbox, self._following = Toolbox(self.harness, extensions, self.store.persona(state)), wanted
            vars(self).pop("schemas_digest", None)

    def tool(self, name: str) -> Tool:
        if name not in self.tools:
            raise ToolError(
                f"There is no tool `{name}`.{suggest(name, self.tools)} There are: {', '.join(self.tools)}."
            )
        return self.tools[name]

    def view(self, state: State) -> View:
        target, window = self.options.target, self.options.window(state)
        return View(self.journal, self.harness, self.toolbox.schemas, target, window, self._requests)

    def context(self, state: State) -> ToolContext:
        memory = _Remembering(self.memory, self.journal)
        limits, home = self.view(state).limits, self.store.home
        return ToolContext(self.workspace, limits, state.todos, self.seen, self._output, memory, home, self.project)

    def permissions(self, state: State) -> Permissions:
        return Permissions(self.context(state), self.options, self.store.home.path)

    def tell(self, state: State, result: Result) -> None:
        """Say something to the model: as the result of the open call if there is one, else as a note."""
        if call := state.task.call:
            self.journal.write(result.model_copy(update={"call": call.index}))
        else:
            self.journal.write(Note(text=result.text))

    def seen(self, name: str) -> str | None:
        """A file's digest when the model last read or wrote it with a file tool."""
        return next((result.seen[name] for result in self.journal.latest(Result) if name in result.seen), None)

    def _output(self, ref: str) -> str | None:
        record = self.journal.find(id_of(ref))
        return self.store.blobs.output(record) if isinstance(record, Evidence) else self.memory.read(ref, self.journal)


@dataclass(frozen=True)
class _Remembering:
    memory: Memory
    branch: Branch

    def recall(self, query: str, chars: int) -> str:
        facts = self.memory.facts.current(self.branch)
        return str(self.memory.recall(query, self.branch.head, chars, facts=facts, every_fact=True))

    def learn(self, content: str, key: str, refs: Sequence[str]) -> NewFact:
        try:
            return self.memory.learn(content, key, refs, self.branch)
        except Unsourced as refusal:
            raise ToolError(str(refusal)) from None


@dataclass(frozen=True)
class Report:
    """What a node did, for the history. Whatever it journalled counts as evidence without being named here."""

    summary: str
    evidence: tuple[str, ...] = ()
    usage: Usage | None = None


Node = Callable[[State, RunContext], Report]
