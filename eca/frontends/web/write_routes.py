"""The API routes that change a thread. A route that runs the graph responds as soon as its input is stored."""

import time
from collections.abc import Callable
from operator import methodcaller
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, PositiveInt

from eca.config.flags import Flags
from eca.core.errors import UsageError
from eca.core.events import Stopped
from eca.core.state import Mode, Status
from eca.engine.args import RunArgs
from eca.engine.background import Background, send_message
from eca.engine.breakpoints import Breakpoints
from eca.engine.history.apply import Merged
from eca.engine.history.fork import Forked
from eca.engine.history.rewind import Rewound
from eca.engine.session import Session
from eca.engine.steps import node_names
from eca.engine.views.threads import Listing
from eca.frontends.web.cockpit import Cockpit, CockpitDep

router = APIRouter(prefix="/threads")
_LOCK_SECONDS = 5  # a run holds its lock for a moment after its last step


class Body(BaseModel, extra="forbid"):
    """The base class of request bodies, which refuses unknown fields."""


class NewTask(Body):
    text: str
    mode: Mode | Literal["demo"] | None = None
    workflow: str | None = None
    inputs: dict[str, str] = {}
    one_step: bool = False


class Message(Body):
    text: str
    mode: Mode | None = None
    step: int | None = None  # see `Answer.step`


class Answer(Body):
    step: int  # the step at which the user saw the question, so that the answer cannot apply to a later one
    text: str = ""
    always: bool = False
    command: str | None = None  # to run in place of the one that was asked about

    @property
    def args(self) -> RunArgs:
        return RunArgs(at_step=self.step, wait_seconds=_LOCK_SECONDS)


class Resumption(Body):
    max_steps: PositiveInt | None = None
    double: bool = False  # double all of the task's budgets
    one_step: bool = False
    retry: bool = False


class RewindChoice(Body):
    step: int
    force: bool = False


class ForkChoice(Body):
    step: int
    result: str | None = None  # in place of that step's tool result


class Breakpoint(Body):
    node: str
    is_set: bool


class ApplyChoice(Body):
    replace: bool = False


@router.post("")
def start(task: NewTask, cockpit: CockpitDep) -> Listing:
    if task.mode == "demo":
        return cockpit.engine.listing(cockpit.start_demo(task.text, is_one_step=task.one_step)[0])
    if not task.workflow:  # the engine knows whether a workflow needs a model
        cockpit.require_model()
    given = RunArgs.of({"mode": task.mode, "workflow": task.workflow, "inputs": task.inputs, "step": task.one_step})
    return cockpit.engine.listing(cockpit.start(task.text, given)[0])


@router.post("/{thread}/say")
def say(thread: str, message: Message, cockpit: CockpitDep) -> Listing:
    args = RunArgs.of({"mode": message.mode, "at": message.step})
    send_message(cockpit.engine, thread, message.text, args, cockpit.args.flags)
    return cockpit.engine.listing(thread)


@router.post("/{thread}/approve")
def approve(thread: str, answer: Answer, cockpit: CockpitDep) -> Listing:
    action = methodcaller("approve", always=answer.always, command=answer.command)
    return _run_in_background(cockpit, thread, answer.args, action)


@router.post("/{thread}/reject")
def reject(thread: str, answer: Answer, cockpit: CockpitDep) -> Listing:
    return _run_in_background(cockpit, thread, answer.args, methodcaller("reject", answer.text))


@router.post("/{thread}/answer")
def answer(thread: str, answer: Answer, cockpit: CockpitDep) -> Listing:
    return _run_in_background(cockpit, thread, answer.args, methodcaller("answer", answer.text))


@router.post("/{thread}/resume")
def resume(thread: str, how: Resumption, cockpit: CockpitDep) -> Listing:
    doubled = cockpit.engine.doubled_budgets(thread) if how.double else Flags()
    flags = doubled | RunArgs.of({"max_steps": how.max_steps}).flags
    args = RunArgs(flags, is_one_step=how.one_step, retry=how.retry, wait_seconds=_LOCK_SECONDS)
    return _run_in_background(cockpit, thread, args, Session.resume)


@router.post("/{thread}/stop")
def stop(thread: str, cockpit: CockpitDep) -> Listing:
    """A run shows as running a moment before it can be stopped, so wait for that."""
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            cockpit.engine.stop(thread)
            return cockpit.engine.listing(thread)
        except UsageError:
            if cockpit.engine.listing(thread).status is not Status.RUNNING or time.monotonic() > deadline:
                raise
        time.sleep(0.05)


@router.post("/{thread}/stop-processes")
def stop_processes(thread: str, cockpit: CockpitDep) -> list[str]:
    return cockpit.engine.stop_processes(thread)


@router.post("/{thread}/abandon")
def abandon(thread: str, cockpit: CockpitDep) -> list[str]:
    return cockpit.engine.abandon(thread)


@router.post("/{thread}/breakpoints")
def set_breakpoint(thread: str, change: Breakpoint, cockpit: CockpitDep) -> list[str]:
    """Set or clear one breakpoint, and return them all. Those of an earlier task's stages are dropped."""
    store = cockpit.engine.store
    found = store.threads.get(thread)
    known = node_names(store.steps.head(found.owner).state, store)
    with cockpit.breakpoints_lock:
        others = [node for node in Breakpoints(store.home, found).nodes if node in known and node != change.node]
        cockpit.engine.set_breakpoints(thread, nodes := [*others, change.node] if change.is_set else others)
    return nodes


@router.post("/{thread}/fork")
def fork(thread: str, choice: ForkChoice, cockpit: CockpitDep) -> Forked:
    return cockpit.engine.fork(thread, str(choice.step), result=choice.result)


@router.post("/{thread}/rewind")
def rewind(thread: str, choice: RewindChoice, cockpit: CockpitDep) -> Rewound:
    return cockpit.engine.rewind(thread, str(choice.step), force=choice.force)


@router.post("/{thread}/apply")
def apply(thread: str, choice: ApplyChoice, cockpit: CockpitDep) -> Merged:
    return cockpit.engine.apply(thread, replace=choice.replace)


def _run_in_background(cockpit: Cockpit, thread: str, args: RunArgs, action: Callable[[Session], Stopped]) -> Listing:
    Background(cockpit.engine.home, cockpit.engine.listing(thread).id, args, action)
    return cockpit.engine.listing(thread)
