"""Creating a child thread. It gets its parent's options and tools, or fewer."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.checkpoints.versions import GRAPH_VERSION
from eca.config.agent import Agent
from eca.config.flags import Flags
from eca.config.harness import Harness
from eca.config.options import Role, ThreadOptions
from eca.config.tool_rules import rules_for
from eca.core.children import Assignment
from eca.core.records import Request
from eca.core.state import Relation, State, Task
from eca.core.text import one_line
from eca.engine.children.folders import folder_for, require_copies
from eca.engine.steps import add_step
from eca.nodes.children.items import with_item
from eca.tools.registry import TOOLS, Effect

_NOT_FOR_REVIEWERS = ("delegate", "execute_code", "propose_plan")


@dataclass(frozen=True)
class Parent:
    thread: Thread
    state: State
    options: ThreadOptions
    harness: Harness
    tools: Collection[str]
    request: Request
    given_flags: Flags  # those of this run. Unlike the stored ones, a URL among them has its credentials

    def flags_for(self, assignment: Assignment) -> Flags:
        flags = self.options.flags | self.given_flags
        flags.pop("agent", None)
        if assignment.agent:  # which may name its own model
            flags.pop("model", None)
        if assignment.stage and assignment.stage.model:
            flags["model"] = assignment.stage.model
        return flags

    def assign(self, assignment: Assignment, relation: Relation, store: Store) -> Thread:
        """Create the child or, for a stage that is visited again, give its thread the new request. Safe to repeat."""
        if not (thread := store.threads.find(assignment.thread)):
            return self._create(assignment, relation, store)
        if assignment.after and (head := store.steps.head(thread.id)).state.head <= assignment.after:
            self._reopen(head, assignment, store)
        return thread

    def _create(self, assignment: Assignment, relation: Relation, store: Store) -> Thread:
        parent, ours, role = self.thread, self.state, self._role(assignment, relation)
        parts = (role.stage.around_item if role.stage else []) or self.request.text.split("{{item}}")
        text = assignment.task or with_item(parts, assignment.item)
        workspace = parent.repository or parent.workspace
        if relation == "stage":
            workspace = parent.workspace
            if assignment.split and not parent.repository:
                require_copies(Path(workspace), store.home, 2)
        elif assignment.may_write and not parent.repository:  # a worker gives every thread a folder of its own
            copy = folder_for(assignment.thread, Path(workspace), store.home)
            role.copy_folder, role.copied_from = str(copy.folder), workspace
            workspace = str(copy.workspace)
        title = assignment.stage.id if assignment.stage else one_line(assignment.item or text)
        thread = Thread(assignment.thread, workspace, parent.project, title, parent.model, parent=parent.id)
        thread.relation, thread.repository, thread.ref = relation, parent.repository, parent.ref
        options = self.options.model_copy(update={"workspace": workspace}).restricted_to(role)
        is_reviewer = relation == "review" or options.gives_verdict
        with store.database.transaction(sync=True):
            store.threads.add(thread)
            attached = {} if relation == "delegate" else self.request.model_dump(include={"files", "images"})
            store.log.append(None, request := Request(text=text, **attached))
            task = Task(request=request.id, proof=options.proof, split=assignment.split)
            task.must_check = _must_check(assignment) or (role.does_parents_task and ours.task.must_check)
            task.agent = assignment.agent or ("" if is_reviewer else ours.task.agent)
            has_own_agent = bool(assignment.agent) or is_reviewer
            harness = self._harness(options, store.active_agent(ours) if has_own_agent else None)
            state = State(
                version=GRAPH_VERSION,
                head=request.id,
                options=store.blobs.put_value(options),
                harness=store.blobs.put_value(harness),
                snapshot=ours.snapshot if parent.repository else None,  # which the worker restores
                agent="" if is_reviewer else ours.agent,
                task=task,
            )
            add_step(store, thread.id, None, state, f"Task: {one_line(text)}", [request.ref])
        return thread

    def _reopen(self, head: Step, assignment: Assignment, store: Store) -> None:
        """Continue the same task, so that its proof and its `writes` cover the changes of every visit."""
        state, role = head.state, self._role(assignment, "stage")
        options, before = store.options(state), state.task
        options = self.options.model_copy(update={"workspace": options.workspace}).restricted_to(role)
        with store.database.transaction(sync=True):
            store.log.append(state.head, request := Request(text=assignment.task))
            kept = before.model_dump(
                include={"request", "agent", "briefed", "acting", "changed", "unwatched", "usage", "check", "tests"}
            )
            state.task = Task(
                **kept, first_todo=len(state.todos) + 1, proof=options.proof, must_check=_must_check(assignment)
            )
            state.after, state.head, state.options = None, request.id, store.blobs.put_value(options)
            add_step(store, head.thread, head, state, "The workflow came back to this stage", [request.ref])

    def _role(self, assignment: Assignment, relation: Relation) -> Role:
        stage = assignment.stage or (self.options.role.stage if self.options.role else None)
        return Role(relation=relation, may_write=assignment.may_write, item=assignment.item, stage=stage)

    def _harness(self, options: ThreadOptions, left_agent: Agent | None) -> Harness:
        """The parent's harness, with only the tools that the parent's agent may use.

        A child that leaves that agent for its own also loses the tools that the agent may use only in part.
        """
        tools, role = self.harness.tools, options.role
        assert role
        left_out = [] if role.relation == "stage" else [Effect.DELEGATE]
        if not role.may_write:
            left_out.append(Effect.EDIT)
        offered = [name for name in tools.offered if name in self.tools and TOOLS[name].effect not in left_out]
        limits = [*left_agent.only, *left_agent.deny] if left_agent else []
        offered = [name for name in offered if not rules_for(name, limits)]
        if options.gives_verdict:
            offered = [name for name in offered if name not in _NOT_FOR_REVIEWERS]
        if (options.gives_verdict or options.expects_failure) and "submit_result" not in offered:
            offered.append("submit_result")
        servers = tools.servers and not left_agent
        return self.harness.model_copy(
            update={"tools": tools.model_copy(update={"offered": offered, "servers": servers})}
        )


def _must_check(assignment: Assignment) -> bool:
    """A stage's own check runs even if nothing changed."""
    return bool(assignment.stage and (assignment.stage.verify or assignment.stage.expects_failure))
