"""The graph of a workflow: a node for each stage, between one that begins the task and one that finishes it."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from eca.checkpoints.store import Store
from eca.core.state import State
from eca.graph.definition import Condition, Edge, Graph
from eca.workflows.definition import END, Stage, Workflow

if TYPE_CHECKING:
    from eca.nodes.context import Node


def stored_workflow(state: State, store: Store) -> Workflow:
    """The thread's own copy of the workflow that its task runs."""
    return _parse(store.blobs.get(state.workflow.definition))[0]


def stored_graph(state: State, store: Store) -> Graph:
    return _parse(store.blobs.get(state.workflow.definition))[1]


@lru_cache(maxsize=32)
def _parse(definition: bytes) -> tuple[Workflow, Graph]:
    workflow = Workflow.model_validate_json(definition)
    return workflow, graph_for(workflow)


def graph_for(workflow: Workflow) -> Graph:
    begin, finish = (_unused_name(name, workflow) for name in ("begin", "finish"))
    first, *others = workflow.stages
    edges: dict[str | None, tuple[Edge, ...]] = {
        None: (Edge(begin, "there is a task"),),
        begin: (
            Edge(first.id, "it is the first stage", _is_next(first)),
            *(Edge(each.id, "the workflow goes on here", _is_next(each), is_rare=True) for each in others),
            Edge(finish, "no stage is left to run", is_rare=True),
        ),
        **{stage.id: tuple(_edges_from(stage, workflow, finish)) for stage in workflow.stages},
        finish: (Edge(None, "the outcome is written"),),
    }

    def load_nodes() -> Mapping[str, "Node"]:
        from eca.workflows.nodes import nodes_for

        return nodes_for(workflow, begin, finish)

    gates = frozenset(stage.id for stage in workflow.stages if stage.approve)
    return Graph(edges, frozenset(workflow.by_id), load_nodes, gates)


def _edges_from(stage: Stage, workflow: Workflow, finish: str) -> Iterator[Edge]:
    def target(name: str | None) -> str:
        return finish if name is None or name == END else name

    def has_stopped(state: State) -> bool:
        return bool(state.task.ending and (stage.on_fail or state.workflow.result != "failed"))

    yield Edge(finish, "the workflow cannot go on", has_stopped, is_rare=True)
    yield Edge(stage.id, "the stage is not over", lambda state: state.workflow.result is None, is_rare=True)
    passed, failed = ("it is approved", "it is rejected") if stage.approve else ("it passed", "it failed")
    yield Edge(target(workflow.after_pass(stage)), passed, lambda state: state.workflow.result == "passed")
    yield Edge(target(stage.on_fail), failed)


def _is_next(stage: Stage) -> Condition:
    return lambda state: state.workflow.stage == stage.id and not state.task.ending


def _unused_name(name: str, workflow: Workflow) -> str:
    return _unused_name(f"{name}_", workflow) if name in workflow.by_id else name
