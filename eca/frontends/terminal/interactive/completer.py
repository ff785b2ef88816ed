"""The slash commands, and completion of what is typed."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from eca.frontends.terminal.interactive.live import Live

COMMANDS = {
    "help": ("", "List the commands and keys"),
    "mode": ("[plan|code|chat]", "Choose the mode"),
    "model": ("[NAME]", "Choose the model"),
    "agent": ("[ACTION]", "List, use, create, edit or import custom agents"),
    "new": ("", "Start a new thread"),
    "threads": ("", "List the threads"),
    "resume": ("[ID]", "Go on with this thread, or open another"),
    "history": ("", "Show this thread's steps"),
    "diff": ("", "Show what this thread changed"),
    "undo": ("", "Take back the last task, and its changes"),
    "rewind": ("[STEP] [--force]", "Go back to a step, with the files"),
    "fork": ("[STEP]", "Branch off into a new thread and folder"),
    "graph": ("", "Draw the graph, with the path taken"),
    "todos": ("", "Show the todos"),
    "memory": ("[QUERY|ACTION]", "List or search the facts; add, show or forget one"),
    "compact": ("", "Replace the conversation with a summary"),
    "cost": ("", "Show tokens and cost"),
    "reasoning": ("", "Unfold the model's latest reasoning"),
    "exit": ("", "Leave; the thread is kept"),
}
_MOST = 50

Choices = Callable[[], Mapping[str, str]]  # each word, with a note on it


def is_command(text: str) -> bool:
    """A message may also begin with a path, such as /etc/hosts."""
    return bool(re.match(r"/[A-Za-z]*(\s|$)", text))


@dataclass
class PromptCompleter(Completer):
    live: Live
    arguments: dict[str, Choices] = field(default_factory=dict)  # by the words that come before
    agents: Choices = dict
    paths: Callable[[], Iterable[str]] = tuple

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed, menu = document.text_before_cursor, self.live.menu
        *before, word = re.split(r"\s+", typed)
        if menu and (menu.words or menu.secret):
            found = {each: "" for each in menu.words if typed.lower() in each.lower()}
        elif is_command(typed):
            names = {f"/{name}": about for name, (_, about) in COMMANDS.items()}
            choices = self.arguments.get(" ".join(before)[1:].lower(), dict)() if before else names
            found = {each: note for each, note in choices.items() if each.lower().startswith(word.lower())}
        else:
            found = self._mentions(word[1:].lower(), may_be_agent=not before) if word.startswith("@") else {}
        if list(found) != [word]:
            yield from (Completion(each, -len(word), display_meta=note) for each, note in list(found.items())[:_MOST])

    def _mentions(self, typed: str, *, may_be_agent: bool) -> dict[str, str]:
        """Paths that begin so, then those whose name does, then any that hold it."""
        agents = {name: role for name, role in self.agents().items() if may_be_agent and name.lower().startswith(typed)}
        paths = sorted(
            (path for path in self.paths() if typed in path.lower()),
            key=lambda path: (
                not path.lower().startswith(typed),
                f"/{typed}" not in path.lower(),
                path.count("/"),
                path,
            ),
        )
        return {f"@{name}": note for name, note in (agents | dict.fromkeys(paths[:_MOST], "")).items()}
