"""The workflows that a project can use, as `eca workflow list` shows them."""

from pathlib import Path

from pydantic import BaseModel

from eca.core.errors import UsageError
from eca.core.home import Home
from eca.workflows.library import Library
from eca.workflows.reading import read_workflow


class WorkflowListing(BaseModel):
    name: str
    scope: str
    path: str
    description: str = ""
    note: str = ""  # why the name does not run this file
    problem: str = ""  # why the file is not valid


def list_workflows(home: Home, project: Path) -> list[WorkflowListing]:
    listed: list[WorkflowListing] = []
    for file in Library(home, project).files():
        each = WorkflowListing(name=file.name, scope=file.scope, path=str(file.path))
        if not file.is_trusted:
            each.note = "needs `eca trust`"
        elif earlier := next((one for one in listed if one.name == file.name and not one.note), None):
            each.note = f"replaced by {earlier.path}"
        try:
            each.description = read_workflow(file.path).description
        except UsageError as error:
            each.problem = str(error)
        listed.append(each)
    return listed
