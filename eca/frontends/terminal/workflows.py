"""Renders workflow files: the list of them, and the stages of one."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from eca.core.text import one_line
from eca.engine.admin.workflows import WorkflowListing
from eca.frontends.terminal.pieces import line
from eca.workflows.definition import Workflow


def listing(workflows: Sequence[WorkflowListing]) -> Iterator[Text]:
    width = max(len(each.name) for each in workflows)
    for each in workflows:
        about = (one_line(each.problem, 200), "red") if each.problem else one_line(each.description)
        yield line(
            (f"{each.name:<{width}}  ", "bold"),
            (f"{each.scope:<10}", "dim"),
            about,
            (f" ({each.note})" if each.note else "", "yellow"),
        )


def outline(workflow: Workflow) -> Iterator[Text]:
    """One line for each input and each stage, with where the stage leads."""
    for name, default in workflow.inputs.items():
        yield line(f"  --input {name}=", ("VALUE, required" if default is None else one_line(default), "dim"))
    width = max(map(len, workflow.by_id))
    for stage in workflow.stages:
        jumps = {"next": stage.next, "on_fail": stage.on_fail}
        leads = "".join(f" · {key}: {target}" for key, target in jumps.items() if target)
        yield line(
            (f"  {stage.id:<{width}}  ", "bold"), (f"{stage.kind:<8}", "cyan"), one_line(stage.text, 60), (leads, "dim")
        )
