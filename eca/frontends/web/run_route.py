"""`POST /api/run`: one message in, and one reply out."""

from typing import Annotated, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, StringConstraints

from eca.core.state import Status
from eca.engine.setup import check_text
from eca.engine.views.timeline import TimelineEntry
from eca.frontends.web.cockpit import Here

router = APIRouter()


class Asked(BaseModel):
    message: Annotated[str, StringConstraints(max_length=2000)]
    mode: Literal["demo", "live"] = "demo"


class Answered(BaseModel):
    reply: str
    trace: list[TimelineEntry]
    status: Status
    thread: str


@router.post("/run")
def run(asked: Asked, request: Request, cockpit: Here) -> Answered:
    check_text(asked.message, "message")
    if asked.mode == "demo":
        with cockpit.demos:
            result = cockpit.start_demo(asked.message)[1].result()
    else:
        cockpit.require_model()
        cockpit.access.require(request)
        result = cockpit.start(asked.message, None)[1].result()
    reply = result.answer or (result.waiting.prompt if result.waiting else "\n".join(result.warnings))
    trace = cockpit.engine.timeline(result.thread)
    return Answered(reply=reply, trace=trace, status=result.status, thread=result.thread)
