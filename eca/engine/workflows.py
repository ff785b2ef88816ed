"""Giving a task its workflow, and a corrected one later. Everything is checked before anything is stored or run."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from eca.checkpoints.in_flight import InFlight
from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.config.agent_store import AgentStore
from eca.core.errors import UsageError, suggest
from eca.core.stages import StageCommand, Visit
from eca.core.state import State, Status, WorkflowState
from eca.engine.args import RunArgs
from eca.engine.setup import submitting_project
from eca.workflows.definition import END, Workflow
from eca.workflows.graph import stored_workflow
from eca.workflows.library import Library
from eca.workflows.reading import read_workflow


@dataclass(frozen=True)
class Chosen:
    """The workflow that --workflow names, with the values of its inputs."""

    name: str
    workflow: Workflow
    inputs: dict[str, str]

    @classmethod
    def by(cls, args: RunArgs, thread: Thread, store: Store, kept_inputs: Mapping[str, str] = {}) -> Self:
        if args.each is not None or args.attempts > 1:
            raise UsageError("In a workflow, `each` and `attempts` are keys of a stage. Put them in the file.")
        if thread.is_child:
            raise UsageError(f"Thread {thread.id} is a child thread, and cannot have stages. Start a new thread.")
        path = Library(store.home, submitting_project(thread)).find(args.workflow or "")
        workflow = read_workflow(path)
        for agent in filter(None, (stage.agent for stage in workflow.stages)):
            AgentStore(store.home, Path(thread.project)).get(agent).require_valid()
        given = {name: value for name, value in kept_inputs.items() if name in workflow.inputs}
        return cls(path.stem, workflow, given | _known_inputs(args.inputs, workflow, path))

    def stored(self, store: Store, secret: str) -> WorkflowState:
        """Store the thread's own copy, and return the state of a workflow that has not begun."""
        missing = [
            name for name, default in self.workflow.inputs.items() if default is None and name not in self.inputs
        ]
        if missing:
            raise UsageError(f"The workflow {self.name} needs {' '.join(f'--input {name}=VALUE' for name in missing)}.")
        definition, inputs = self.workflow.model_dump_json(), json.dumps(self.inputs, sort_keys=True)
        if secret and secret in definition + inputs:
            raise UsageError(
                f"The workflow {self.name} or an input holds the API key, which is never stored. Remove it."
            )
        return WorkflowState(
            name=self.name,
            definition=store.blobs.put(definition.encode()),
            inputs=store.blobs.put(inputs.encode()),
            stage=self.workflow.stages[0].id,
        )


def _known_inputs(given: Mapping[str, str], workflow: Workflow, path: Path) -> dict[str, str]:
    for name in given.keys() - workflow.inputs:
        known = f" It has: {', '.join(workflow.inputs)}." if workflow.inputs else " Add it to `inputs` there."
        raise UsageError(f"{path} has no input `{name}`.{suggest(name, workflow.inputs) or known}")
    return dict(given)


def require_same_workflow(began: WorkflowState | None, args: RunArgs, thread: str, store: Store) -> None:
    """For --once: refuse a command that names another workflow or other inputs than the thread began with."""
    stored = (began.name.lower(), json.loads(store.blobs.get(began.inputs))) if began else None
    wanted = args.workflow and (Path(args.workflow).stem.lower(), args.inputs)
    if stored != wanted:
        raise UsageError(f"Thread {thread} began with another workflow or other inputs. Name a new thread.")


def adopt(head: Step, state: State, args: RunArgs, thread: Thread, store: Store, secret: str) -> bool:
    """Put a corrected workflow in the state, so that it goes on from where it is. Returns whether anything differs."""
    if not (position := state.task.workflow):
        raise UsageError(f'Thread {thread.id} runs no workflow. Start one with: eca run "TASK" --workflow NAME')
    chosen = Chosen.by(args, thread, store, json.loads(store.blobs.get(position.inputs)))
    new, old = chosen.stored(store, secret), stored_workflow(state, store)
    if (new.definition, new.inputs) == (position.definition, position.inputs):
        return False
    ending = state.task.ending
    if ending and not (head.next is None and ending.status in (Status.FAILED, Status.LIMIT)):
        raise UsageError(
            f"The workflow of thread {thread.id} has ended. Rewind it to before the stage that you corrected; "
            f"`eca history {thread.id}` lists the steps."
        )
    if _is_under_way(head, state, store):
        stage = position.stage
        if stage not in chosen.workflow.by_id or _work(old, stage) != _work(chosen.workflow, stage):
            raise UsageError(
                f"`{head.next}` is under way, and the new file changes it. Let it end, or first drop it with "
                f"`eca rewind {thread.id} --to {_step_before_stage(head, store)}`."
            )
        state.after, position.result = stage, None
    else:
        position.stage = _next_stage(chosen.workflow, old, state, store)
        state.after = state.task.waiting = None
    position.name, position.definition, position.inputs = new.name, new.definition, new.inputs
    return True


def _work(workflow: Workflow, stage: str) -> dict[str, object]:
    """What a stage does, apart from where it leads."""
    return workflow.by_id[stage].model_dump(exclude={"next", "on_fail", "max_visits"})


def _is_under_way(head: Step, state: State, store: Store) -> bool:
    if not (head.next and state.task.briefed and state.after):
        return False
    has_result = any(store.branch(state).latest(StageCommand, state.workflow.since + 1))
    return has_result or bool(InFlight.after(state.head, store.log).records)


def _step_before_stage(head: Step, store: Store) -> int:
    since = head.state.workflow.since
    return next(step.number for step in store.steps.branch(head) if step.state.head >= since)


def _next_stage(new: Workflow, old: Workflow, state: State, store: Store) -> str:
    """The stage to go on at: the one that was due, unless the new file leads elsewhere from the latest visit."""
    due = state.workflow.stage
    last = next(store.branch(state).latest(Visit, state.task.request), None)
    target = _target_after(last, new)
    if target is None:
        if due in (*new.by_id, END):
            return due
        raise UsageError(
            f"The new file has no stage `{due}`, at which the workflow would go on. "
            "Keep that id, or first rewind to before that stage."
        )
    if due not in new.by_id:
        return target
    # Skip the stages that the new file adds, to see whether they were inserted before the one that was due.
    added = set(new.by_id) - set(old.by_id)
    after_added = target
    while after_added in added:
        added.remove(after_added)
        after_added = new.after_pass(new.by_id[after_added])
    # Only an edited `next` or `on_fail` leads away from the stage that was due, and nothing leads away from a gate.
    is_redirected = _jump_after(last, old) != _jump_after(last, new)
    return target if after_added == due or (is_redirected and not new.by_id[due].approve) else due


def _jump_after(visit: Visit | None, workflow: Workflow) -> str | None:
    """The `next` or the `on_fail` that applies after a visit."""
    stage = workflow.by_id.get(visit.stage) if visit else None
    return (stage.next if visit.passed else stage.on_fail) if visit and stage else None


def _target_after(visit: Visit | None, workflow: Workflow) -> str | None:
    """Where a workflow leads after a visit, if anywhere."""
    if visit is None:
        return workflow.stages[0].id
    stage = workflow.by_id.get(visit.stage)
    return workflow.after_pass(stage) if stage and visit.passed else _jump_after(visit, workflow)
