"""Asks the person to approve a call, a phase or a gate. The thread's lock is not held meanwhile."""

from concurrent.futures import Future, wait
from enum import StrEnum
from threading import Event

from acp import RequestError, schema

from eca.core.errors import EcaError
from eca.core.state import Waiting
from eca.core.text import one_line
from eca.engine.engine import Engine
from eca.engine.status import how_to_continue, waiting_at
from eca.engine.views.recorded import open_call
from eca.frontends.acp import markdown
from eca.frontends.acp.calls import Calls, kind_of, text_content
from eca.frontends.acp.editor import Editor

_POLL_SECONDS = 0.1
_MAX_TITLE_CHARS = 200


class Choice(StrEnum):
    ONCE = "allow_once"
    ALWAYS = "allow_always"
    REJECT = "reject_once"


def ask(waiting: Waiting, thread: str, engine: Engine, editor: Editor, calls: Calls, stop: Event) -> Choice | None:
    """Return the choice, or None if the wait was settled elsewhere or cancelled. A cancel sets `stop`."""
    store, title = engine.store, markdown.visible(one_line(waiting.prompt, _MAX_TITLE_CHARS))
    call = open_call(store.steps.head(waiting.thread or thread), store)
    kind = "execute" if call and call.tool == "submit_result" else kind_of(call.tool) if call else "other"
    # A gate, a later phase and a child's call are not among the calls that the editor shows.
    is_own = bool(call and calls.is_open(call.id))
    name = call.id if call and is_own else calls.start(title, kind, f"{waiting.thread or thread}@{waiting.step}")
    shown = schema.ToolCallUpdate(
        tool_call_id=name,
        title=title,
        kind=kind,
        status="pending",
        content=[text_content(markdown.approval(waiting))],
        raw_input=call.arguments if call else None,
    )
    options = _options(waiting)
    calls.set_status(name, "pending")
    reply = editor.ask(shown, options)
    while not wait([reply], _POLL_SECONDS).done:
        if stop.is_set() or waiting_at(store.steps.head(thread), store) != waiting:
            break
    choice = None if reply.cancel() else _choice(reply, options, how_to_continue(thread, waiting), stop)
    if stop.is_set():
        return None
    if is_own:
        calls.set_status(name, "in_progress")
    else:
        calls.end(name, ok=choice is not Choice.REJECT, text="" if choice else "Decided elsewhere.")
    return choice


def _options(waiting: Waiting) -> list[schema.PermissionOption]:
    rules = " and ".join(f"`{markdown.visible(rule)}`" for rule in waiting.rules)
    always = {Choice.ALWAYS: f"Always allow {rules} in this project"} if rules else {}
    names = {Choice.ONCE: "Allow", **always, Choice.REJECT: "Reject"}
    return [schema.PermissionOption(option_id=each, kind=each.value, name=name) for each, name in names.items()]


def _choice(
    reply: Future[schema.RequestPermissionResponse],
    options: list[schema.PermissionOption],
    commands: list[str],
    stop: Event,
) -> Choice | None:
    remedy = f"The thread still waits. Continue it with `{'` or `'.join(commands)}`."
    try:
        outcome = reply.result().outcome
    except (RequestError, ValueError, ConnectionError) as error:
        raise EcaError(f"The editor could not ask for approval: {one_line(str(error))}. {remedy}") from None
    if isinstance(outcome, schema.DeniedOutcome):
        stop.set()
        return None
    if all(each.option_id != outcome.option_id for each in options):
        raise EcaError(f"The editor chose `{outcome.option_id}`, which was not offered. {remedy}")
    return Choice(outcome.option_id)
