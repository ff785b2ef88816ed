"""Reading what a thread's steps imply, and adding a step."""

from collections.abc import Sequence

from pydantic_core import to_json

from eca.checkpoints.in_flight import InFlight
from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.checkpoints.versions import shortened
from eca.core.records import Decision
from eca.core.state import State, Usage, Waiting
from eca.graph.agent import AGENT
from eca.graph.definition import Graph


def graph_of(state: State, store: Store) -> Graph:
    """The graph that a thread with this state runs on."""
    if not state.task.workflow:
        return AGENT
    from eca.workflows.graph import stored_graph  # imported here, so that other threads start no slower

    return stored_graph(state, store)


def node_names(state: State, store: Store) -> set[str]:
    """The nodes of the thread's graph, and those of the agent, which a workflow's stages run."""
    return set(filter(None, (*graph_of(state, store).edges, *AGENT.edges)))


def uses_model(state: State, store: Store) -> bool:
    """False for a workflow that has only commands and gates."""
    if not state.task.workflow:
        return True
    from eca.workflows.graph import stored_workflow

    return stored_workflow(state, store).uses_model


def spent_time(state: State, store: Store) -> str | None:
    """The message for a task that has used up its working time."""
    return store.options(state).spent_time(state.task) if state.task.seconds else None


def own_wait(step: Step, store: Store) -> Waiting | None:
    """What the thread itself asks a person at this step, or None if it asks nothing or has its answer."""
    if step.next is None or step.next not in graph_of(state := step.state, store).interrupts:
        return None
    waiting = state.task.waiting
    if waiting is None or store.options(state).approves(waiting) or InFlight.after(state.head, store.log).has(Decision):
        return None
    return waiting.model_copy(update={"step": step.number})


def step_before_task(head: Step, store: Store) -> Step | None:
    """The last step before the latest task began, or None if that task is the thread's first."""
    request = head.state.task.request
    return next((step for step in reversed(store.steps.branch(head)) if step.state.task.request != request), None)


def add_step(
    store: Store,
    thread: str,
    parent: Step | None,
    state: State,
    summary: str,
    evidence: Sequence[str] = (),
    *,
    checkpoint: str | None = None,
    number: int | None = None,
    usage: Usage | None = None,
    seconds: float | None = None,
) -> Step:
    """Store a new step after `parent`. Without a `checkpoint`, the step is an input and not a node's run."""
    edge = graph_of(state, store).route(state)
    step = Step(
        thread=thread,
        number=number or (parent.number + 1 if parent else 0),
        parent=parent.key if parent else None,
        node=state.after if checkpoint else None,
        next=edge.to,
        why=edge.why,
        summary=summary,
        evidence=evidence,
        stored_state=to_json(shortened(state.model_dump(mode="json"))).decode(),
        usage=usage,
        seconds=seconds,
    )
    step.id = checkpoint or step.id
    store.steps.add(step)
    return step
