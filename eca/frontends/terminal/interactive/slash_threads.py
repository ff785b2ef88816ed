"""The /new, /threads, /resume and /abandon commands."""

from operator import attrgetter, methodcaller

from eca.core.errors import UsageError
from eca.core.text import one_line
from eca.engine.args import RunArgs
from eca.engine.session import Session
from eca.engine.views.threads import Listing
from eca.frontends.terminal import reports
from eca.frontends.terminal.interactive.conversation import Conversation
from eca.frontends.terminal.pieces import line


def by_project(conversation: Conversation) -> tuple[list[Listing], list[Listing]]:
    """This project's threads and all the others, each with the most recently used first."""
    everything = sorted(conversation.engine.threads(), key=attrgetter("updated"), reverse=True)
    here = {each.id for each in conversation.engine.threads(folder=conversation.project)}
    return [each for each in everything if each.id in here], [each for each in everything if each.id not in here]


def new(conversation: Conversation, _: str) -> None:
    hint = f" /resume {conversation.thread} returns to the previous one." if conversation.details else ""
    if conversation.is_paused:
        hint += " Its task is stopped until then."
    conversation.start_new_thread()
    conversation.dialogue.print(f"Started a new thread.{hint}")


def threads(conversation: Conversation, _: str) -> None:
    here, others = by_project(conversation)
    conversation.dialogue.show([line(("This project", "bold")), *(reports.threads(here) if here else [line("None.")])])
    if others:
        conversation.dialogue.show([line(), line(("Other projects", "bold")), *reports.threads(others)])


def resume(conversation: Conversation, thread: str) -> None:
    details = conversation.details
    if not thread and not (details and (details.next or details.status == "limit")):
        thread = _pick_thread(conversation)
        if not thread:
            return
    if thread and thread != conversation.thread:
        conversation.dialogue.show(reports.recap(conversation.open(thread), conversation.dialogue.console))
        if conversation.engine.has_just_jumped(thread):
            conversation.dialogue.print(
                "This thread was just forked or rewound. /resume runs it from that step.", "dim"
            )
            return
    details = conversation.require_details()
    if details.status == "limit":
        _raise_budget(conversation)
    elif (details.next and not details.waiting) or (details.queued and not details.next):
        conversation.run(Session.resume)


def abandon(conversation: Conversation, task: str) -> None:
    """Drop the unfinished task and the open todos, and keep the files. With a task, start that one."""
    details, engine = conversation.require_details(), conversation.engine
    if not (task or details.next or any(todo.is_open for todo in details.todos)):
        raise UsageError("This thread has no unfinished task. Type a new task, or /undo to take back the last one.")
    for warning in engine.abandon(details.id):
        conversation.dialogue.warn(warning)
    conversation.is_paused = False
    conversation.queued.withdraw(engine, details.id)  # those messages were meant for the dropped task
    conversation.refresh()
    conversation.dialogue.print(f'Abandoned "{one_line(details.task, 60)}". Its changes to files are kept.')
    if task:
        conversation.run(methodcaller("start", task), once=RunArgs())


def _pick_thread(conversation: Conversation) -> str:
    here, others = ([each for each in group if each.relation in (None, "fork")] for group in by_project(conversation))
    if not (listed := here + others):
        raise UsageError("There are no threads yet. Type a task to start one.")
    options = [
        f"{each.id}  {each.status:<11} {one_line(each.title, 80)}" + (f"  ({each.workspace})" if n >= len(here) else "")
        for n, each in enumerate(listed)
    ]
    choice = conversation.dialogue.pick("Which thread?", options)
    return "" if choice is None else listed[choice].id


def _raise_budget(conversation: Conversation) -> None:
    if conversation.dialogue.confirm("A budget is used up. Double the budgets and continue?", default=True):
        conversation.flags |= conversation.engine.doubled_budgets(conversation.thread)
        conversation.run(Session.resume)
