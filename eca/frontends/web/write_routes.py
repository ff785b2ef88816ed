"""Routes that change something. One that runs the graph answers as soon as its input is stored."""

from collections.abc import Callable
from contextlib import suppress
from operator import methodcaller
from pathlib import Path
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, PositiveInt

from eca.config.options import Flags
from eca.core.events import Stopped
from eca.core.locks import Busy
from eca.core.state import Mode, Status
from eca.engine.background import Background
from eca.engine.history.fork import Forked
from eca.engine.history.rewind import Rewound
from eca.engine.session import Session
from eca.engine.setup import RunArgs, resolve_settings
from eca.engine.views.threads import Listing
from eca.frontends.web.cockpit import Cockpit, Here

router = APIRouter(prefix="/threads")


class Body(BaseModel, extra="forbid"):
    pass


class NewTask(Body):
    text: str
    mode: Mode | Literal["demo"] | None = None


class Message(Body):
    text: str
    mode: Mode | None = None
    step: int | None = None  # as for an `Answer`


class Answer(Body):
    step: int  # at which the question was seen, so that it cannot settle a later one
    text: str = ""
    always: bool = False


class Budget(Body):
    max_steps: PositiveInt | None = None


class StepChoice(Body):
    step: int
    force: bool = False


@router.post("")
def start(task: NewTask, cockpit: Here) -> Listing:
    if task.mode == "demo":
        return cockpit.engine.listing(cockpit.start_demo(task.text)[0])
    cockpit.require_model()
    return cockpit.engine.listing(cockpit.start(task.text, task.mode)[0])


@router.post("/{thread}/say")
def say(thread: str, words: Message, cockpit: Here) -> Listing:
    engine = cockpit.engine
    if engine.listing(thread).status not in (Status.RUNNING, Status.QUEUED):
        return _go(
            cockpit, thread, RunArgs(Flags(mode=words.mode), at_step=words.step), methodcaller("say", words.text)
        )
    settings = resolve_settings(engine.home, Path(engine.store.threads.get(thread).project), cockpit.args.flags)
    if engine.steer(thread, words.text, settings):
        return engine.listing(thread)
    with suppress(Busy):  # its own process has taken the message up
        return _go(cockpit, thread, RunArgs(wait_seconds=5), Session.resume)
    return engine.listing(thread)


@router.post("/{thread}/approve")
def approve(thread: str, answer: Answer, cockpit: Here) -> Listing:
    return _go(cockpit, thread, RunArgs(at_step=answer.step), methodcaller("approve", always=answer.always))


@router.post("/{thread}/reject")
def reject(thread: str, answer: Answer, cockpit: Here) -> Listing:
    return _go(cockpit, thread, RunArgs(at_step=answer.step), methodcaller("reject", answer.text))


@router.post("/{thread}/answer")
def answer(thread: str, answer: Answer, cockpit: Here) -> Listing:
    return _go(cockpit, thread, RunArgs(at_step=answer.step), methodcaller("answer", answer.text))


@router.post("/{thread}/resume")
def resume(thread: str, budget: Budget, cockpit: Here) -> Listing:
    return _go(cockpit, thread, RunArgs(Flags(max_steps=budget.max_steps)), Session.resume)


@router.post("/{thread}/stop")
def stop(thread: str, cockpit: Here) -> Listing:
    cockpit.engine.stop(thread)
    return cockpit.engine.listing(thread)


@router.post("/{thread}/fork")
def fork(thread: str, place: StepChoice, cockpit: Here) -> Forked:
    return cockpit.engine.fork(thread, str(place.step))


@router.post("/{thread}/rewind")
def rewind(thread: str, place: StepChoice, cockpit: Here) -> Rewound:
    return cockpit.engine.rewind(thread, str(place.step), force=place.force)


def _go(cockpit: Cockpit, thread: str, args: RunArgs, action: Callable[[Session], Stopped]) -> Listing:
    Background(cockpit.engine.home, cockpit.engine.listing(thread).id, args, action)
    return cockpit.engine.listing(thread)
