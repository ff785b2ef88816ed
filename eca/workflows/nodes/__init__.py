"""The function behind each node of a workflow's graph."""

from collections.abc import Callable
from functools import partial

from eca.core.state import State
from eca.nodes.context import Node, Report, RunContext
from eca.workflows.definition import Kind, Workflow
from eca.workflows.nodes.agent import run_agent
from eca.workflows.nodes.begin import begin
from eca.workflows.nodes.command import run_stage_command
from eca.workflows.nodes.finish import finish_workflow
from eca.workflows.nodes.gate import wait_at_gate
from eca.workflows.nodes.workflow_run import WorkflowRun

_Step = Callable[[WorkflowRun], Report]
_BY_KIND: dict[Kind, _Step] = {
    "task": run_agent,
    "review": run_agent,
    "run": run_stage_command,
    "verify": run_stage_command,
    "approve": wait_at_gate,
}


def nodes_for(workflow: Workflow, first: str, last: str) -> dict[str, Node]:
    def node(step: _Step, state: State, run: RunContext) -> Report:
        state.workflow.result = None
        return step(WorkflowRun(workflow, state, run))

    steps = {first: begin, **{stage.id: _BY_KIND[stage.kind] for stage in workflow.stages}, last: finish_workflow}
    return {name: partial(node, step) for name, step in steps.items()}
