"""/undo, /rewind and /fork."""

from eca.core.text import one_line
from eca.engine.rewind import Edited
from eca.terminal.interactive.conversation import Conversation

_LANDMARKS = (None, "record", "finish")  # where a person would think of the thread as standing


def undo(conversation: Conversation, _: str) -> None:
    """The task's words go back to the prompt, to be put better."""
    details = conversation.stored()
    before = conversation.engine.before_last_task(details.id)
    if _rewind(conversation, str(before.step if before else 0), f'Undid "{one_line(details.task, 40)}".', force=False):
        if not before:  # a thread cannot be without its first task
            conversation.dialogue.tell(
                f"That is in the thread {details.id}, which /resume opens. This is a new one.", "dim"
            )
            conversation.begin_afresh()
        conversation.screen.offer(details.task)


def rewind(conversation: Conversation, text: str) -> None:
    step = text.replace("--force", "").strip() or _pick_step(conversation, "Rewind to after which step?")
    if step:
        _rewind(conversation, step, f"Rewound to step {step}.", force="--force" in text)


def fork(conversation: Conversation, text: str) -> None:
    parent = conversation.stored().id
    if step := text or _pick_step(conversation, "Fork after which step?"):
        with conversation.screen.working("Copying the files"):
            forked = conversation.engine.fork(parent, step)
        for warning in forked.warnings:
            conversation.dialogue.warn(warning)
        conversation.open(forked.thread)
        conversation.dialogue.tell(
            f"Now on {forked.thread}, which works in {forked.workspace}. /resume {parent} goes back."
        )


def _pick_step(conversation: Conversation, question: str) -> str | None:
    steps = [each for each in conversation.engine.history(conversation.stored().id)[::-1] if each.node in _LANDMARKS]
    choice = conversation.dialogue.pick(question, [f"step {each.step}: {one_line(each.summary)}" for each in steps])
    return None if choice is None else str(steps[choice].step)


def _rewind(conversation: Conversation, step: str, done: str, *, force: bool) -> bool:
    dialogue, thread = conversation.dialogue, conversation.stored().id
    try:
        rewound = conversation.engine.rewind(thread, step, force=force)
    except Edited as edited:
        question = f"You have edited {edited.files} since. Replace your edits? That can be undone too."
        return dialogue.pick(question, ["No", "Yes"]) == 1 and _rewind(conversation, step, done, force=True)
    conversation.is_paused = False
    for warning in rewound.warnings:
        dialogue.warn(warning)
    dialogue.tell(f"{done} {rewound.summary}")
    dialogue.tell(f"To take this back: /rewind {rewound.undo_step}", "dim")
    return True
