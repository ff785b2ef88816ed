"""Adding a step to a thread."""

from collections.abc import Sequence

from eca.checkpoints.in_flight import InFlight
from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.core.records import Decision
from eca.core.state import State, Usage, Waiting
from eca.graph.agent import AGENT
from eca.graph.definition import Graph


def graph_of(state: State, store: Store) -> Graph:
    """The graph that a thread with this state runs on."""
    return AGENT


def own_wait(step: Step, store: Store) -> Waiting | None:
    """What the thread itself asks a person at this step, or None if it asks nothing or has its answer."""
    if step.next is None or step.next not in graph_of(state := step.state, store).interrupts:
        return None
    waiting = state.task.waiting
    if waiting is None or store.options(state).approves(waiting) or InFlight.after(state.head, store.log).has(Decision):
        return None
    return waiting.model_copy(update={"step": step.number})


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
        stored_state=state.model_dump_json(),
        usage=usage,
    )
    step.id = checkpoint or step.id
    store.steps.add(step)
    return step
