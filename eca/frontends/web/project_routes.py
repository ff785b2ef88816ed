"""The API routes about the server's project: its defaults, its workflows and its memory."""

from pathlib import Path

from fastapi import APIRouter
from pydantic import BaseModel

from eca.core.state import Mode
from eca.engine.admin.memories import Memories
from eca.engine.admin.workflows import WorkflowListing, list_workflows
from eca.engine.views.facts import FactWithSteps, with_steps
from eca.frontends.web.cockpit import Cockpit, CockpitDep
from eca.frontends.web.write_routes import Body
from eca.workflows.reading import read_workflow

router = APIRouter()


class About(BaseModel):
    """The server's defaults for a new task."""

    workspace: str
    model: str | None
    mode: Mode


class WorkflowChoice(WorkflowListing):
    inputs: dict[str, str | None]  # each with its default; None if it is required


class MemoryChoice(Body):
    """Whose memory: that of a thread's project, the demo's, or by default that of the server's project."""

    thread: str | None = None
    demo: bool = False

    def open(self, cockpit: Cockpit) -> Memories:
        return cockpit.engine.memories(cockpit.engine.home.demo if self.demo else cockpit.workspace, self.thread)


@router.get("/about")
def about(cockpit: CockpitDep) -> About:
    settings = cockpit.settings
    return About(
        workspace=str(cockpit.workspace),
        model=settings.model if settings.can_run else None,
        mode=Mode(cockpit.args.flags.get("mode", Mode.CODE)),
    )


@router.get("/workflows")
def workflows(cockpit: CockpitDep) -> list[WorkflowChoice]:
    return [
        WorkflowChoice(**dict(each), inputs={} if each.problem else read_workflow(Path(each.path)).inputs)
        for each in list_workflows(cockpit.engine.home, cockpit.workspace)
    ]


@router.get("/memories")
def memories(cockpit: CockpitDep, thread: str | None = None, demo: bool = False) -> list[FactWithSteps]:
    facts = MemoryChoice(thread=thread, demo=demo).open(cockpit).facts_with_sources()
    return with_steps(facts, cockpit.engine.store)


@router.post("/memories/{fact}/forget")
def forget(fact: str, choice: MemoryChoice, cockpit: CockpitDep) -> list[str]:
    return choice.open(cockpit).forget(fact)
