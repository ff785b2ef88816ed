"""The /undo, /rewind and /fork commands."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from eca.core.records import Request
from eca.core.text import one_line
from eca.engine.history.rewind import EditConflict, Rewound
from eca.frontends.terminal.interactive.conversation import Conversation
from eca.frontends.terminal.interactive.input_line import as_message
from eca.frontends.terminal.interactive.shell import without_reports

T = TypeVar("T")

# The steps that the menus offer, because a user would recognise them: an input, a tool's result, a task's end.
_MENU_NODES = (None, "record", "finish")


def undo(conversation: Conversation, _: str) -> None:
    """Rewind to before the last task, and put that task's text back in the input line for the user to reword."""
    details = conversation.require_details()
    store = conversation.engine.store
    request = store.log.get(store.steps.head(details.id).state.task.request)
    assert isinstance(request, Request)
    typed = request.typed or as_message(without_reports(request.text))
    do_rewind = partial(conversation.engine.undo_task, details.id)
    if undone := _rewind_with_confirmation(conversation, do_rewind, force=False):
        rewound, was_first = undone
        if was_first:  # a thread cannot lose its first task, so switch to a new thread
            conversation.start_new_thread()
        undo_command = f"/resume {details.id}, then /rewind" if was_first else "/rewind"
        _show_rewound(conversation, f'Undid "{one_line(typed, 40)}".', rewound, undo_command)
        conversation.screen.prefill(typed)


def rewind(conversation: Conversation, text: str) -> None:
    step = text.replace("--force", "").strip() or _pick_step(conversation, "Rewind to after which step?")
    do_rewind = partial(conversation.engine.rewind, conversation.require_details().id, step or "")
    if step and (rewound := _rewind_with_confirmation(conversation, do_rewind, force="--force" in text)):
        _show_rewound(conversation, f"Rewound to step {step}.", rewound, "/rewind")


def fork(conversation: Conversation, text: str) -> None:
    parent = conversation.require_details().id
    if step := text or _pick_step(conversation, "Fork after which step?"):
        with conversation.screen.working("Copying the files"):
            forked = conversation.engine.fork(parent, step)
        for warning in forked.warnings:
            conversation.dialogue.warn(warning)
        conversation.open(forked.thread)
        conversation.dialogue.print(f"Now on {forked.thread}, which works {forked.place}. /resume {parent} goes back.")


def _pick_step(conversation: Conversation, question: str) -> str | None:
    history = conversation.engine.history(conversation.require_details().id)
    steps = [each for each in history[::-1] if each.node in _MENU_NODES or each.in_workflow]
    choice = conversation.dialogue.pick(question, [f"step {each.step}: {one_line(each.summary)}" for each in steps])
    return None if choice is None else str(steps[choice].step)


def _rewind_with_confirmation(conversation: Conversation, do_rewind: Callable[..., T], *, force: bool) -> T | None:
    """Call `do_rewind`, asking first before it overwrites the user's edits. Returns None if the user declines."""
    try:
        rewound = do_rewind(force=force)
    except EditConflict as edited:
        question = f"You have edited {edited.files} since that step. Overwrite your edits? You can undo this too."
        agrees = conversation.dialogue.confirm(question)
        return _rewind_with_confirmation(conversation, do_rewind, force=True) if agrees else None
    conversation.is_paused = False
    return rewound


def _show_rewound(conversation: Conversation, headline: str, rewound: Rewound, undo_command: str) -> None:
    for warning in rewound.warnings:
        conversation.dialogue.warn(warning)
    conversation.dialogue.print(f"{headline} {rewound.summary}")
    conversation.dialogue.print(f"To undo this: {undo_command} {rewound.undo_step}", "dim")
