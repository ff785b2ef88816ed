"""`POST /api/run`, which runs one message in a new thread and returns the reply."""

from typing import Annotated, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, StringConstraints

from eca.core.state import Status
from eca.engine.args import RunArgs
from eca.engine.setup import check_text
from eca.engine.views.timeline import TimelineEntry
from eca.frontends.web.cockpit import CockpitDep

router = APIRouter()


class RunRequest(BaseModel):
    message: Annotated[str, StringConstraints(max_length=2000)]
    mode: Literal["demo", "live"] = "demo"


class RunResponse(BaseModel):
    reply: str
    trace: list[TimelineEntry]
    status: Status
    thread: str


@router.post("/run")
def run(body: RunRequest, request: Request, cockpit: CockpitDep) -> RunResponse:
    check_text(body.message, "message")
    if body.mode == "demo":
        with cockpit.demo_slots:
            result = cockpit.start_demo(body.message)[1].result()
    else:
        cockpit.require_model()
        cockpit.access.require(request)
        result = cockpit.start(body.message, RunArgs())[1].result()
    reply = result.answer or (result.waiting.prompt if result.waiting else "\n".join(result.warnings))
    trace = cockpit.engine.timeline(result.thread)
    return RunResponse(reply=reply, trace=trace, status=result.status, thread=result.thread)
