"""`RunContext`, which every node gets along with the state, and `Report`, which every node returns."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Protocol

from eca.checkpoints.inbox import Inbox
from eca.checkpoints.journal import Journal
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.config.harness import Harness
from eca.config.options import ThreadOptions
from eca.config.settings import Settings
from eca.core.branch import Branch
from eca.core.children import Assignment, ChildReports, Spawn
from eca.core.errors import suggest
from eca.core.events import Emit
from eca.core.hooks import HookRun
from eca.core.records import Call, Decision, Evidence, Extensions, NewFact, Note, Reply, Result, id_of
from eca.core.stages import StageWork
from eca.core.state import State, Usage, Waiting
from eca.memory.memory import Memory
from eca.memory.sourcing import Unsourced
from eca.models.context.request import RequestBuilder
from eca.models.context.view import View
from eca.models.messages import ModelRequest
from eca.nodes.effects.ownership import Ownership
from eca.permissions.calls import Permission, Permissions
from eca.processes.jobs import Jobs
from eca.processes.named import Processes
from eca.tools.catalogue import Toolbox
from eca.tools.context import ToolContext, ToolError
from eca.tools.mcp.pool import Pool
from eca.tools.registry import Tool
from eca.workspace.copies.copy import Copy
from eca.workspace.copies.paths import with_path_replaced
from eca.workspace.snapshots import Snapshots


@dataclass
class RunContext:
    """The settings, storage and services that the nodes use during one run of a thread."""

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
    children: "ChildRunner"
    toolbox: Toolbox = field(init=False)
    has_loaded_extensions: bool = False  # whether this run has looked for skills and MCP servers
    has_checked_missing_files: bool = False
    recorded_permission: Callable[[], Permission] | None = None  # set in a replay, as the files may differ now
    _toolbox_key: object = None
    _requests: RequestBuilder = field(default_factory=RequestBuilder)

    @cached_property
    def workspace(self) -> Path:
        return Path(self.options.workspace)

    @cached_property
    def copy(self) -> Copy | None:
        """The copy of the project that holds the workspace, if this is a writing child."""
        return Copy.of_child(self.options.role)

    @property
    def seen_workspace(self) -> Path:
        """The path of the workspace, as commands and the model see it."""
        return self.copy.original_workspace if self.copy and self.copy.is_mounted else self.workspace

    def with_own_paths(self, script: str) -> str:
        """For a writing child, replace the original project's path with that of the copy."""
        return with_path_replaced(script, self.copy.original, self.copy.root) if self.copy else script

    @property
    def project(self) -> Path:
        return Path(self.thread.project)

    @cached_property
    def ownership(self) -> Ownership:
        return Ownership(self.store, self.thread, self.snapshots, self.jobs)

    @cached_property
    def processes(self) -> Processes:
        return Processes(self.store.home.processes(self.thread.owner), self.jobs.environment)

    @property
    def tools(self) -> dict[str, Tool]:
        return self.toolbox.tools

    @cached_property
    def schemas_digest(self) -> str:
        """Store the tools' schemas and return their digest, so that a request can be shown after the tools change."""
        return self.store.blobs.put(json.dumps(self.toolbox.schemas).encode())

    def sync_toolbox(self, state: State) -> None:
        """Rebuild the toolbox if the state names a different agent or different extensions."""
        if self._toolbox_key != (key := (state.persona, state.extensions)):
            extensions = self.journal.get(state.extensions, Extensions) if state.extensions else None
            self.toolbox, self._toolbox_key = Toolbox(self.harness, extensions, self.store.active_agent(state)), key
            vars(self).pop("schemas_digest", None)

    def tool(self, name: str) -> Tool:
        if name not in self.tools:
            raise ToolError(
                f"There is no tool `{name}`.{suggest(name, self.tools)} There are: {', '.join(self.tools)}."
            )
        return self.tools[name]

    def view(self, state: State) -> View:
        """The model's view of the conversation, from which a request is built."""
        target, window = self.options.target, self.options.window(state)
        return View(self.journal, self.harness, self.toolbox.schemas, target, window, self._requests)

    def tool_context(self, state: State) -> ToolContext:
        memory, seen = _ToolMemory(self.memory, self.journal), self.seen_digest
        limits, home = self.view(state).limits, self.store.home
        return ToolContext(
            self.workspace, limits, state.todos, seen, self._output, memory, home, self.project, self._own_path
        )

    def permissions(self, state: State) -> Permissions:
        return Permissions(self.tool_context(state), self.options, self.store.home.path)

    def open_call(self, state: State) -> Call:
        """The call that is being handled, with the user's command if they gave another."""
        assert state.task.call
        call, command = self.journal.call(state.task.call.index), state.task.call.command
        if not command:
            return call
        return call.model_copy(update={"arguments": json.dumps(call.values | {"command": command})})

    def tell_model(self, state: State, result: Result) -> None:
        """Send the model a message: as the result of the open call if there is one, and otherwise as a note."""
        if call := state.task.call:
            self.journal.write(result.model_copy(update={"call": call.index}))
        else:
            self.journal.write(Note(text=result.text))

    def seen_digest(self, name: str) -> str | None:
        """The digest that a file had when the model last read or wrote it, or when that write's hook had changed it."""
        for record in self.journal.latest(Evidence):
            if isinstance(record, Result) and name in record.seen:
                return record.seen[name]
            if isinstance(record, HookRun) and name in record.files and name not in record.uncertain_paths:
                for change in (each for each in record.changes if each.path == name and each.after):
                    return change.after and change.after.content
        return None

    def _own_path(self, path: Path) -> Path:
        if not (copy := self.copy):
            return path
        own = copy.own_path(path)
        if hidden := next((name for name in copy.overlays if own.is_relative_to(copy.root / name)), None):
            raise ToolError(f"In this copy of the project, only commands can reach {hidden}. Use `bash`.")
        return own

    def _output(self, ref: str) -> str | None:
        record = self.journal.find(id_of(ref))
        return self.store.blobs.output(record) if isinstance(record, Evidence) else self.memory.read(ref, self.journal)


class ChildRunner(Protocol):
    """Runs a thread's children. The nodes call it only while they produce a record, so a replay never does."""

    def forget_errors(self, spawn: Spawn) -> None: ...

    def run(self, spawn: Spawn, state: State) -> Waiting | None: ...

    def decide(self, waiting: Waiting, decision: Decision) -> None: ...

    def reports(self, spawn: Spawn) -> ChildReports: ...

    def work_of(self, stage: Assignment) -> StageWork: ...


@dataclass(frozen=True)
class _ToolMemory:
    """The memory as the `recall` and `remember` tools use it, bound to the thread's branch."""

    memory: Memory
    branch: Branch

    def recall(self, query: str, chars: int) -> str:
        facts = self.memory.facts.current(self.branch)
        return str(self.memory.recall(query, self.branch.head, chars, facts=facts, every_fact=True))

    def learn(self, content: str, key: str, refs: Sequence[str]) -> NewFact:
        try:
            return self.memory.build_fact(content, key, refs, self.branch)
        except Unsourced as refusal:
            raise ToolError(str(refusal)) from None


@dataclass(frozen=True)
class Report:
    """What a node did, for the history. The records that the node journalled are added to `evidence` automatically."""

    summary: str
    evidence: tuple[str, ...] = ()
    usage: Usage | None = None


Node = Callable[[State, RunContext], Report]
