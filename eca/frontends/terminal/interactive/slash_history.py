"""/undo, /rewind and /fork."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from eca.core.text import one_line
from eca.engine.history.rewind import EditConflict, Rewound
from eca.frontends.terminal.interactive.conversation import Conversation

T = TypeVar("T")

_LANDMARKS = (None, "record", "finish")  # where a person would think of the thread as standing


def undo(conversation: Conversation, _: str) -> None:
    """The task's words go back to the prompt, to be put better."""
    details = conversation.stored()
    if undone := _asking_about_edits(conversation, partial(conversation.engine.undo_task, details.id), force=False):
        rewound, was_first = undone
        if was_first:  # a thread cannot be without its first task
            conversation.begin_afresh()
        way_back = f"/resume {details.id}, then /rewind" if was_first else "/rewind"
        _tell(conversation, f'Undid "{one_line(details.task, 40)}".', rewound, way_back)
        conversation.screen.offer(details.task)


def rewind(conversation: Conversation, text: str) -> None:
    step = text.replace("--force", "").strip() or _pick_step(conversation, "Rewind to after which step?")
    go_back = partial(conversation.engine.rewind, conversation.stored().id, step or "")
    if step and (rewound := _asking_about_edits(conversation, go_back, force="--force" in text)):
        _tell(conversation, f"Rewound to step {step}.", rewound, "/rewind")


def fork(conversation: Conversation, text: str) -> None:
    parent = conversation.stored().id
    if step := text or _pick_step(conversation, "Fork after which step?"):
        with conversation.screen.working("Copying the files"):
            forked = conversation.engine.fork(parent, step)
        for warning in forked.warnings:
            conversation.dialogue.warn(warning)
        conversation.open(forked.thread)
        conversation.dialogue.tell(f"Now on {forked.thread}, which works {forked.place}. /resume {parent} goes back.")


def _pick_step(conversation: Conversation, question: str) -> str | None:
    steps = [each for each in conversation.engine.history(conversation.stored().id)[::-1] if each.node in _LANDMARKS]
    choice = conversation.dialogue.pick(question, [f"step {each.step}: {one_line(each.summary)}" for each in steps])
    return None if choice is None else str(steps[choice].step)


def _asking_about_edits(conversation: Conversation, go_back: Callable[..., T], *, force: bool) -> T | None:
    try:
        rewound = go_back(force=force)
    except EditConflict as edited:
        question = f"You have edited {edited.files} since. Replace your edits? That can be undone too."
        agrees = conversation.dialogue.pick(question, ["No", "Yes"]) == 1
        return _asking_about_edits(conversation, go_back, force=True) if agrees else None
    conversation.is_paused = False
    return rewound


def _tell(conversation: Conversation, done: str, rewound: Rewound, way_back: str) -> None:
    for warning in rewound.warnings:
        conversation.dialogue.warn(warning)
    conversation.dialogue.tell(f"{done} {rewound.summary}")
    conversation.dialogue.tell(f"To take this back: {way_back} {rewound.undo_step}", "dim")
