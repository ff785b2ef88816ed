"""Creating a child thread. It gets its parent's options and tools, or fewer."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.checkpoints.versions import GRAPH_VERSION
from eca.config.flags import Flags
from eca.config.harness import Harness
from eca.config.options import Role, ThreadOptions
from eca.core.children import Assignment
from eca.core.records import Request
from eca.core.state import Relation, State, Task
from eca.core.text import one_line
from eca.engine.children.folders import folder_for
from eca.engine.steps import add_step
from eca.nodes.children.merging import with_item
from eca.tools.registry import TOOLS, Effect


@dataclass(frozen=True)
class Parent:
    thread: Thread
    state: State
    options: ThreadOptions
    harness: Harness
    tools: Collection[str]
    task: str
    given_flags: Flags  # those of this run. Unlike the stored ones, a URL among them has its credentials

    def flags_for(self, assignment: Assignment) -> Flags:
        flags = self.options.flags | self.given_flags
        flags.pop("agent", None)
        if assignment.agent:  # which may name its own model
            flags.pop("model", None)
        return flags

    def create(self, assignment: Assignment, relation: Relation, store: Store) -> Thread:
        parent, ours, text = self.thread, self.state, assignment.task or with_item(self.task, assignment.item)
        role = Role(relation=relation, may_write=assignment.may_write, item=assignment.item)
        workspace = parent.repository or parent.workspace
        if assignment.may_write and not parent.repository:  # a worker gives every thread a folder of its own
            copy = folder_for(assignment.thread, Path(workspace), store.home)
            role.copy_folder, role.copied_from, workspace = str(copy.folder), workspace, str(copy.workspace)
        title = one_line(assignment.item or text)
        thread = Thread(assignment.thread, workspace, parent.project, title, parent.model, parent=parent.id)
        thread.relation, thread.repository, thread.ref = relation, parent.repository, parent.ref
        options = self.options.model_copy(update={"workspace": workspace}).restricted_to(role)

        with store.database.transaction(sync=True):
            store.threads.add(thread)
            store.log.append(None, request := Request(text=text))
            task = Task(
                request=request.id, proof=options.proof, must_check=role.does_parents_task and ours.task.must_check
            )
            task.agent = assignment.agent or ("" if relation == "review" else ours.task.agent)
            harness = self._harness(role, has_own_agent=bool(assignment.agent) or relation == "review")
            state = State(
                version=GRAPH_VERSION,
                head=request.id,
                options=store.blobs.put_value(options),
                harness=store.blobs.put_value(harness),
                snapshot=ours.snapshot if parent.repository else None,  # which the worker restores
                agent="" if relation == "review" else ours.agent,
                task=task,
            )
            add_step(store, thread.id, None, state, f"Task: {one_line(text)}", [request.ref])
        return thread

    def _harness(self, role: Role, *, has_own_agent: bool) -> Harness:
        """The parent's harness, with only the tools that the parent's agent may use."""
        tools = self.harness.tools
        left_out = (Effect.DELEGATE,) if role.may_write else (Effect.DELEGATE, Effect.EDIT)
        offered = [name for name in tools.offered if name in self.tools and TOOLS[name].effect not in left_out]
        servers = tools.servers and not (has_own_agent and self.state.persona)
        return self.harness.model_copy(
            update={"tools": tools.model_copy(update={"offered": offered, "servers": servers})}
        )
