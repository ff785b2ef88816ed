"""The API routes that read threads."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from eca.engine.history.compare import Comparison
from eca.engine.history.rewind import RewindPreview
from eca.engine.steps import graph_of
from eca.engine.views.inspection import EvidenceView, StepDetails
from eca.engine.views.overview import LiveThread, ThreadRow, thread_rows
from eca.engine.views.threads import Details, Listing
from eca.engine.views.timeline import TimelineEntry
from eca.frontends.web import markdown
from eca.frontends.web.cockpit import CockpitDep
from eca.graph.agent import AGENT
from eca.graph.drawing.layout import Layout

router = APIRouter()


class Patch(BaseModel):
    patch: str
    warnings: list[str]


class ComparisonWithMarkdown(Comparison):
    answers: list[markdown.Tree]  # one for each side


@router.get("/overview")
def overview(cockpit: CockpitDep) -> list[ThreadRow]:
    return thread_rows(cockpit.engine.store)


@router.get("/graph")
def agent_graph(cockpit: CockpitDep) -> Layout:
    return cockpit.agent_layout


@router.get("/threads")
def threads(cockpit: CockpitDep) -> list[Listing]:
    return cockpit.engine.threads()


@router.get("/threads/{thread}")
def show(thread: str, cockpit: CockpitDep) -> Details:
    return cockpit.engine.show(thread)


@router.get("/threads/{thread}/live")
def live(thread: str, cockpit: CockpitDep) -> LiveThread:
    return LiveThread.load(thread, cockpit.engine.store)


@router.get("/threads/{thread}/steps", response_model_exclude_defaults=True)
def steps(
    thread: str, cockpit: CockpitDep, last: Annotated[int | None, Query(gt=0, lt=2**31)] = None
) -> list[TimelineEntry]:
    store = cockpit.engine.store
    head = store.steps.head(store.threads.get(thread).id)
    return markdown.with_markdown(cockpit.engine.timeline(thread, max(-1, head.number - last) if last else -1))


@router.get("/threads/{thread}/steps/{step}")
def step_details(thread: str, step: str, cockpit: CockpitDep) -> StepDetails:
    return cockpit.engine.step_details(thread, step)


@router.get("/threads/{thread}/steps/{step}/graph")
def graph_at(thread: str, step: str, cockpit: CockpitDep) -> Layout:
    """The graph that the thread ran on at that step. Each of its tasks may have had another."""
    store = cockpit.engine.store
    graph = graph_of(store.steps.find(store.threads.get(thread).id, step).state, store)
    return cockpit.agent_layout if graph is AGENT else Layout.of(graph)


@router.get("/threads/{thread}/steps/{step}/rewind")
def preview_rewind(thread: str, step: str, cockpit: CockpitDep) -> RewindPreview:
    return cockpit.engine.preview_rewind(thread, step)


@router.get("/threads/{thread}/evidence/{ref}")
def evidence(thread: str, ref: str, cockpit: CockpitDep) -> EvidenceView:
    return cockpit.engine.evidence(thread, ref)


@router.get("/threads/{thread}/diff")
def diff(thread: str, cockpit: CockpitDep) -> Patch:
    found = cockpit.engine.diff(thread)
    return Patch(patch=found.patch.decode(errors="replace"), warnings=found.warnings)


@router.get("/threads/{thread}/compare/{other}")
def compare(thread: str, other: str, cockpit: CockpitDep) -> ComparisonWithMarkdown:
    found = cockpit.engine.compare(thread, other)
    return ComparisonWithMarkdown(**dict(found), answers=[markdown.parse(side.answer or "") for side in found.sides])


@router.get("/threads/{thread}/trace")
def trace(thread: str, cockpit: CockpitDep) -> StreamingResponse:
    lines = (f"{line}\n" for line in cockpit.engine.export(thread, "jsonl"))
    headers = {"Content-Disposition": f'attachment; filename="{cockpit.engine.listing(thread).id}.jsonl"'}
    return StreamingResponse(lines, media_type="application/jsonl", headers=headers)
