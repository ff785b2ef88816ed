"""The list of slash commands, and the completion of commands, @agents and @paths at the prompt."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from eca.frontends.terminal.interactive.live import LiveArea

# Maps each slash command to its arguments and its description.
COMMANDS = {
    "help": ("", "List the commands and keys"),
    "mode": ("[plan|code|chat]", "Choose the mode"),
    "model": ("[NAME]", "Choose the model"),
    "agent": ("[ACTION]", "List, use, create, edit or import custom agents"),
    "new": ("", "Start a new thread"),
    "threads": ("", "List the threads"),
    "resume": ("[ID]", "Continue this thread, or open another"),
    "abandon": ("[TASK]", "Drop the unfinished task and keep its files; then start TASK"),
    "history": ("", "Show this thread's steps"),
    "diff": ("", "Show what this thread changed"),
    "undo": ("", "Undo the last task and its changes"),
    "rewind": ("[STEP] [--force]", "Take the thread and its files back to a step"),
    "fork": ("[STEP]", "Branch off into a new thread and folder"),
    "apply": ("[ID] [--replace]", "Merge a fork's or a child's changes into its parent"),
    "attempts": ("N TASK", "Make N attempts at a task, and apply the best"),
    "each": ("FILE TASK", "Run a task for each line of a file"),
    "workflow": ("[NAME TASK]", "Run a task through a workflow, or list the workflows"),
    "retry": ("", "Run the failed items, attempts or stage again"),
    "graph": ("", "Draw the graph, with the path taken"),
    "todos": ("", "Show the todos"),
    "memory": ("[QUERY|ACTION]", "List or search the facts; add, show or forget one"),
    "compact": ("", "Replace the conversation with a summary"),
    "context": ("", "Show what fills the context window"),
    "permissions": ("[remove [RULE]]", "Show what may run without asking, or remove a saved rule"),
    "cost": ("", "Show tokens and cost"),
    "reasoning": ("", "Show the model's latest reasoning"),
    "exit": ("", "Exit; the thread is kept"),
}
ALIASES = {"quit": "exit", "clear": "new", "agents": "agent", "": "help"}
_MAX_COMPLETIONS = 50

Choices = Callable[[], Mapping[str, str]]  # returns each completion with its description


@dataclass
class PromptCompleter(Completer):
    """Completes what is typed. `install_completions` fills in its sources once the engine has loaded."""

    live: LiveArea
    arguments: dict[str, Choices] = field(default_factory=dict)  # keyed by the preceding words, such as "agent use"
    agents: Choices = dict
    paths: Callable[[], Iterable[str]] = tuple
    custom: Callable[[], Mapping[str, tuple[str, str]]] = dict  # the custom commands, in the form of COMMANDS

    def is_command(self, text: str) -> bool:
        """Whether the text is a shell command or a slash command. A path, such as /etc/hosts, is neither."""
        if not (found := re.match(r"/([\w:.-]*)(\s|$)", text)):
            return text.startswith("!")
        if re.fullmatch("[A-Za-z]*", found[1]):
            return True
        from difflib import get_close_matches

        return bool(get_close_matches(found[1].lower(), self.custom(), cutoff=0.8))

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed, menu = document.text_before_cursor, self.live.menu
        *before, word = re.split(r"\s+", typed)
        if menu and (menu.completions or menu.secret):
            found = {each: "" for each in menu.completions if typed.lower() in each.lower()}
        elif re.fullmatch(r"/[\w:.-]*", typed):
            names = {name: about for name, (_, about) in COMMANDS.items()}
            names |= {name: f"{hint}  {about}".strip() for name, (hint, about) in self.custom().items()}
            found = {f"/{name}": note for name, note in names.items() if name.startswith(word[1:].lower())}
        elif typed.startswith("/") and not word.startswith("@"):
            choices = self.arguments.get(" ".join(before)[1:].lower(), dict)()
            found = {each: note for each, note in choices.items() if each.lower().startswith(word.lower())}
        else:
            found = self._mentions(word[1:].lower(), may_be_agent=not before) if word.startswith("@") else {}
        if list(found) != [word]:
            yield from (
                Completion(each, -len(word), display_meta=note) for each, note in list(found.items())[:_MAX_COMPLETIONS]
            )

    def _mentions(self, typed: str, *, may_be_agent: bool) -> dict[str, str]:
        """Complete an @mention with agents and paths.

        Paths that start with the typed text come first, then those with a file or folder name that starts with it, then
        any that contain it.
        """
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
        return {f"@{name}": note for name, note in (agents | dict.fromkeys(paths[:_MAX_COMPLETIONS], "")).items()}
