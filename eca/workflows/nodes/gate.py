"""The node of an `approve` stage: wait for a person."""

from eca.core.stages import Visit
from eca.core.text import one_line
from eca.nodes.context import Report
from eca.nodes.effects.decisions import await_decision
from eca.workflows.nodes.workflow_run import WorkflowRun


def wait_at_gate(flow: WorkflowRun) -> Report:
    decision = await_decision(flow.state, flow.run)
    visit = Visit(stage=flow.stage.id, passed=decision.approved, output=flow.store_output(decision.text))
    if not decision.approved:
        visit.reason = (
            f'it was rejected with "{one_line(decision.text, 300)}".' if decision.text else "it was rejected."
        )
    return flow.conclude(visit)
