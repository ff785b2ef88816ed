"""Adding a task to a new or an existing thread. Everything is validated before anything is stored."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.checkpoints.versions import GRAPH_VERSION
from eca.core.errors import UsageError
from eca.core.events import Emit
from eca.core.records import Steering
from eca.core.state import State, Task
from eca.core.text import one_line
from eca.engine.args import RunArgs
from eca.engine.breakpoints import Breakpoints
from eca.engine.children.splitting import split_for
from eca.engine.history.rewind import abandon_task
from eca.engine.new_request import make_request
from eca.engine.repository import Repository
from eca.engine.runner import Runner
from eca.engine.setup import Setup, check_endpoint, check_text, check_workspace, mentioned_agent
from eca.engine.status import has_just_jumped, how_to_continue, waiting_at
from eca.engine.steps import add_step, step_before_task
from eca.graph.agent import AGENT

if TYPE_CHECKING:
    from eca.engine.workflows import Chosen

# A new task gets the present release's version of these, with its prompts and tools.
_UPDATED_HARNESSES = ("default", "minimal", "agents")


def add_task(
    name: str, text: str, queued: Steering | None, source: Repository | None, store: Store, runner: Runner, emit: Emit
) -> tuple[Thread, Setup]:
    """Store the task's first step in the thread called `name`, and return what is needed to run it."""
    text = check_text(text, "task")
    existing = store.threads.find(name)
    if source and existing:
        raise UsageError(f'Thread {name} already exists. Follow it up with: eca run "TASK" --thread {name}')
    head = store.steps.head(name) if existing else None
    abandons = runner.args.abandon and not queued
    if head and head.next and not (abandons or has_just_jumped(head, store)):
        commands = "` or `".join(how_to_continue(name, waiting_at(head, store)))
        raise UsageError(
            f"Thread {name} is in the middle of a task. Continue it with `{commands}`. "
            "To drop that task for this one, add --abandon."
        )
    thread = existing or _new_thread(name, source, runner.args, store)
    before = head.state if head else None
    agent = mentioned_agent(text, thread, store.home)
    if before and not (runner.args.harness or thread.is_child):
        harness = store.harness_id(before)
        if harness in _UPDATED_HARNESSES:
            runner.args = replace(runner.args, harness=harness)

    args = replace(runner.args, attach=()) if queued else runner.args
    chosen = None if queued else _chosen_workflow(args, thread, store)
    setup = runner.set_up(thread, before, agent, needs_model=False)
    if not runner.is_for_workers(thread) and (chosen is None or chosen.workflow.uses_model):
        check_endpoint(setup.settings, store.home)
    split = None if queued else split_for(args, thread, setup.options, store, setup.settings.secret)
    if args.breakpoints:
        stages = [stage.id for stage in chosen.workflow.stages] if chosen else []
        Breakpoints(store.home, thread).check(args.breakpoints, [*stages, *filter(None, AGENT.edges)])
    request = make_request(text, thread, setup, agent, store, args, emit)
    title = one_line(request.typed or request.text)

    is_unsent = head and _is_unsent(head) and not has_just_jumped(head, store)
    if head and abandons:
        abandon_task(store, thread, setup.settings)
        head = store.steps.head(name)
        before = head.state
    number = head.number + 1 if head else None
    if head and is_unsent:  # branch from before that message, so that no request can include it
        head = step_before_task(head, store)
        before = head.state if head else None

    with store.database.transaction(sync=True):
        if not existing:
            thread.title = title
            store.threads.add(thread)
        store.log.append(before.head if before else None, request)
        store.inbox(name).clear(queued)
        task = Task(request=request.id, agent=agent, first_todo=len(before.todos) + 1 if before else 1, split=split)
        task.workflow = chosen.stored(store, setup.settings.secret) if chosen else None
        task.must_check = bool(args.flags.get("verify")) and not (queued or args.flags_are_defaults)
        state = before or State(version=GRAPH_VERSION, head=0, options="", harness="", task=task)
        state.after, state.head, state.task = None, request.id, task
        runner.apply_setup(setup, state)
        add_step(store, name, head, state, f"Task: {title}", [request.ref], number=number)
        runner.save_breakpoints(thread)
    return thread, setup


def _new_thread(name: str, source: Repository | None, args: RunArgs, store: Store) -> Thread:
    if source:
        return Thread(name, source.url, f"git:{source.url}", "", "", repository=source.url, ref=source.ref)
    folder = str(check_workspace(args.workspace or Path(), store.home))
    return Thread(name, workspace=folder, project=folder, title="", model="")


def _chosen_workflow(args: RunArgs, thread: Thread, store: Store) -> "Chosen | None":
    if args.workflow is None:
        return None
    from eca.engine.workflows import Chosen  # imported here, so that other tasks start no slower

    return Chosen.by(args, thread, store)


def _is_unsent(head: Step) -> bool:
    """Whether a hook has refused the message of the latest task, or the task is dropped before the hooks saw it."""
    task = head.state.task
    return not task.steps and (task.hook == "UserPromptSubmit" or bool(head.next and not task.briefed))
