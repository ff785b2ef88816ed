"""The `eca workflow` commands, which list, check and print workflow files. None needs a model."""

import json
from pathlib import Path

import click

from eca.frontends.commands.completion import workflow_names
from eca.frontends.commands.options import json_option, project_option

_name_argument = click.argument("name", metavar="NAME|FILE", shell_complete=workflow_names)


@click.group()
def workflow() -> None:
    """List, check and copy workflows. `eca run TASK --workflow NAME` runs one."""


@workflow.command("list")
@project_option
@json_option
def list_all(project: Path, as_json: bool) -> None:
    """List the project's workflows, your own and the built-in ones."""
    from eca.core.home import Home
    from eca.engine.admin.workflows import list_workflows
    from eca.frontends.terminal import reports, workflows

    reports.present(list_workflows(Home(), project.resolve()), workflows.listing, as_json=as_json)


@workflow.command()
@_name_argument
@project_option
def check(name: str, project: Path) -> None:
    """Check a workflow without running it, and list its stages. Exits 2 if it has an error."""
    from eca.frontends.terminal import reports, workflows
    from eca.frontends.terminal.pieces import line
    from eca.workflows.reading import read_workflow

    found = read_workflow(path := find_file(name, project))
    reports.show([line(f"{path} is valid."), *workflows.outline(found)])


@workflow.command()
@_name_argument
@project_option
def show(name: str, project: Path) -> None:
    """Print a workflow's file, for example to copy a built-in one."""
    from eca.config.documents import read_text
    from eca.frontends.terminal.escaping import printable

    print(printable(read_text(find_file(name, project))), end="")


@workflow.command()
def schema() -> None:
    """Print the JSON Schema of workflow files, for an editor."""
    from eca.workflows.definition import Workflow

    print(json.dumps(Workflow.model_json_schema(), indent=2))


def find_file(name: str, project: Path) -> Path:
    """Find a workflow in order to read it, which needs no trust."""
    from eca.core.home import Home
    from eca.workflows.library import Library

    return Library(Home(), project.resolve()).find(name, to_run=False)
