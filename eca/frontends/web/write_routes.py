"""The API routes that change something. A route that runs the graph responds as soon as its input is stored."""

from collections.abc import Callable
from operator import methodcaller
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, PositiveInt

from eca.config.flags import Flags
from eca.core.events import Stopped
from eca.core.state import Mode
from eca.engine.args import RunArgs
from eca.engine.background import Background, send_message
from eca.engine.history.fork import Forked
from eca.engine.history.rewind import Rewound
from eca.engine.session import Session
from eca.engine.views.threads import Listing
from eca.frontends.web.cockpit import Cockpit, CockpitDep

router = APIRouter(prefix="/threads")


class Body(BaseModel, extra="forbid"):
    """The base class of request bodies, which refuses unknown fields."""


class NewTask(Body):
    text: str
    mode: Mode | Literal["demo"] | None = None


class Message(Body):
    text: str
    mode: Mode | None = None
    step: int | None = None  # see `Answer.step`


class Answer(Body):
    step: int  # the step at which the user saw the question, so that the answer cannot apply to a later one
    text: str = ""
    always: bool = False


class Budget(Body):
    max_steps: PositiveInt | None = None
    double: bool = False  # double all of the task's budgets


class StepChoice(Body):
    step: int
    force: bool = False


@router.post("")
def start(task: NewTask, cockpit: CockpitDep) -> Listing:
    if task.mode == "demo":
        return cockpit.engine.listing(cockpit.start_demo(task.text)[0])
    cockpit.require_model()
    return cockpit.engine.listing(cockpit.start(task.text, task.mode)[0])


@router.post("/{thread}/say")
def say(thread: str, message: Message, cockpit: CockpitDep) -> Listing:
    args = RunArgs.of({"mode": message.mode, "at": message.step})
    send_message(cockpit.engine, thread, message.text, args, cockpit.args.flags)
    return cockpit.engine.listing(thread)


@router.post("/{thread}/approve")
def approve(thread: str, answer: Answer, cockpit: CockpitDep) -> Listing:
    return _run_in_background(
        cockpit, thread, RunArgs(at_step=answer.step), methodcaller("approve", always=answer.always)
    )


@router.post("/{thread}/reject")
def reject(thread: str, answer: Answer, cockpit: CockpitDep) -> Listing:
    return _run_in_background(cockpit, thread, RunArgs(at_step=answer.step), methodcaller("reject", answer.text))


@router.post("/{thread}/answer")
def answer(thread: str, answer: Answer, cockpit: CockpitDep) -> Listing:
    return _run_in_background(cockpit, thread, RunArgs(at_step=answer.step), methodcaller("answer", answer.text))


@router.post("/{thread}/resume")
def resume(thread: str, budget: Budget, cockpit: CockpitDep) -> Listing:
    doubled = cockpit.engine.doubled_budgets(thread) if budget.double else Flags()
    return _run_in_background(
        cockpit, thread, RunArgs(doubled | RunArgs.of({"max_steps": budget.max_steps}).flags), Session.resume
    )


@router.post("/{thread}/stop")
def stop(thread: str, cockpit: CockpitDep) -> Listing:
    cockpit.engine.stop(thread)
    return cockpit.engine.listing(thread)


@router.post("/{thread}/fork")
def fork(thread: str, choice: StepChoice, cockpit: CockpitDep) -> Forked:
    return cockpit.engine.fork(thread, str(choice.step))


@router.post("/{thread}/rewind")
def rewind(thread: str, choice: StepChoice, cockpit: CockpitDep) -> Rewound:
    return cockpit.engine.rewind(thread, str(choice.step), force=choice.force)


def _run_in_background(cockpit: Cockpit, thread: str, args: RunArgs, action: Callable[[Session], Stopped]) -> Listing:
    Background(cockpit.engine.home, cockpit.engine.listing(thread).id, args, action)
    return cockpit.engine.listing(thread)
