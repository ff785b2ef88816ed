"""Adding a step to a thread."""

from collections.abc import Sequence

from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.core.state import State, Usage
from eca.graph.agent import AGENT
from eca.graph.definition import Graph


def graph_of(state: State, store: Store) -> Graph:
    """The graph that a thread with this state runs on."""
    return AGENT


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
