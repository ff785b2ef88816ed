"""The /attempts, /each, /retry and /apply commands."""

import re
from operator import methodcaller

from eca.core.errors import UsageError
from eca.engine.args import RunArgs
from eca.engine.session import Session
from eca.frontends.terminal.interactive.conversation import Conversation


def attempts(conversation: Conversation, text: str) -> None:
    if not (given := re.fullmatch(r"(\d{1,6})\s+(.+)", text, re.DOTALL)):
        raise UsageError("Give a number and a task, as in: /attempts 3 Fix the failing test")
    conversation.run(methodcaller("start", given[2]), once=RunArgs.of({"attempts": int(given[1])}))


def each(conversation: Conversation, text: str) -> None:
    if not (given := re.fullmatch(r'("[^"]+"|\S+)\s+(.+)', text, re.DOTALL)):
        raise UsageError(
            "Give a file with one item on each line and a task, as in: /each list.txt Add types to {{item}}"
        )
    conversation.run(methodcaller("start", given[2]), once=RunArgs.of({"each": conversation.path(given[1])}))


def retry(conversation: Conversation, _: str) -> None:
    conversation.require_details()
    conversation.run(Session.resume, once=RunArgs(retry=True))


def apply(conversation: Conversation, text: str) -> None:
    """Apply the named thread, or else the open one, to its parent."""
    thread = text.replace("--replace", "").strip() or conversation.require_details().id
    merged = conversation.engine.apply(thread, replace="--replace" in text)
    for warning in merged.warnings:
        conversation.dialogue.warn(warning)
    conversation.dialogue.print(merged.summary)
    if merged.changed_files:
        switch = "" if merged.parent == conversation.thread else f"/resume {merged.parent}, then "
        conversation.dialogue.print(f"To undo this: {switch}/rewind {merged.undo_step}", "dim")
    conversation.refresh()
