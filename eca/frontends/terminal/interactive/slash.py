"""The slash commands. Each is a thin wrapper around the same code that the command line calls."""

from collections.abc import Callable

from eca.core.errors import UsageError, suggest
from eca.core.text import count
from eca.engine.session import Session
from eca.frontends.terminal import pieces, reports
from eca.frontends.terminal.interactive import (
    models,
    slash_agent,
    slash_children,
    slash_history,
    slash_settings,
    slash_threads,
    slash_workflow,
)
from eca.frontends.terminal.interactive.completer import ALIASES, COMMANDS
from eca.frontends.terminal.interactive.conversation import Conversation
from eca.frontends.terminal.interactive.live import MODES
from eca.frontends.terminal.interactive.screen import ExitPrompt
from eca.frontends.terminal.pieces import line

_KEYS = {
    "Enter": "Send. During a run, queue the message for the next step",
    "Alt+Enter, \\ Enter": "New line",
    "Esc, Ctrl-C": "Stop the run, and keep the thread",
    "Shift+Tab": "Next mode",
    "Tab": "Complete a /command, @agent or @path",
    "Up, Down": "Earlier messages. Up takes back a queued message",
    "Ctrl-R": "Search the earlier messages",
    "Ctrl-G, Ctrl-X Ctrl-E": "Edit the message in $VISUAL or $EDITOR",
    "Ctrl-D": "Exit",
}
_MODE_NOTES = ("changes only in phases that you approve", "changes files; asks before commands", "only reads")


def custom_name(conversation: Conversation, text: str) -> str | None:
    """The name of the custom command that the text invokes. Only a slash command's full name takes precedence."""
    name = text.split()[0][1:].lower()
    return name if name not in COMMANDS and name in conversation.screen.completer.custom() else None


def execute(conversation: Conversation, text: str) -> None:
    """Run a slash command. Any unambiguous prefix of a command's name is accepted."""
    word, rest = [*text[1:].split(maxsplit=1), "", ""][:2]
    word = ALIASES.get(word.lower(), word.lower())
    names = [word] if word in COMMANDS else [name for name in COMMANDS if name.startswith(word)]
    if len(names) != 1:
        known = [*COMMANDS, *conversation.screen.completer.custom()]
        raise UsageError(f"There is no command /{word}.{suggest(word, known)} /help lists them.")
    if rest and not COMMANDS[names[0]][0]:
        raise UsageError(f"/{names[0]} takes no arguments.")
    _HANDLERS[names[0]](conversation, rest)


def _help(conversation: Conversation, _: str) -> None:
    built_in, custom = (
        {f"/{name} {usage}": about for name, (usage, about) in table.items()}
        for table in (COMMANDS, conversation.screen.completer.custom())
    )
    others = {"@NAME MESSAGE": "Send one message to a custom agent", "!COMMAND": "Run a command in your own shell"}
    for table in filter(None, (built_in | others, custom, _KEYS)):
        conversation.dialogue.show([*(line((f"  {key:<25} ", "cyan"), about) for key, about in table.items()), line()])


def _mode(conversation: Conversation, name: str) -> None:
    toolbar = conversation.toolbar
    if not name:
        options = [f"{mode.capitalize()}: {note}" for mode, note in zip(MODES, _MODE_NOTES, strict=True)]
        choice = conversation.dialogue.pick("Which mode?", options, MODES.index(toolbar.mode))
        name = toolbar.mode if choice is None else MODES[choice]
    if name.lower() not in MODES:
        raise UsageError(f"There is no mode {name!r}. Choose plan, code or chat.")
    toolbar.mode = name.lower()
    conversation.dialogue.print(f"{toolbar.mode.capitalize()} mode: {_MODE_NOTES[MODES.index(toolbar.mode)]}.")


def _model(conversation: Conversation, name: str) -> None:
    if name:
        conversation.flags["model"] = name
    else:
        models.choose_model(conversation)
    if (settings := conversation.settings).model:
        conversation.dialogue.print(f"Using {settings.model} at {settings.public_url}.")


def _history(conversation: Conversation, _: str) -> None:
    conversation.dialogue.show(reports.history(conversation.engine.history(conversation.require_details().id)))


def _diff(conversation: Conversation, _: str) -> None:
    changes = conversation.engine.diff(conversation.require_details().id)
    conversation.dialogue.show(pieces.diff(changes.patch.decode(errors="replace"), indent=""))
    for warning in changes.warnings:
        conversation.dialogue.warn(warning)
    if not (changes.patch or changes.warnings):
        conversation.dialogue.print("This thread has changed nothing.")


def _graph(conversation: Conversation, _: str) -> None:
    with conversation.screen.working("Drawing"):
        conversation.import_thread.join()
    from eca.graph.drawing import text
    from eca.graph.drawing.diagram import Diagram
    from eca.graph.drawing.trail import Trail

    thread = conversation.thread
    trail = Trail.of(thread, conversation.engine.path_taken(thread)) if conversation.details else None
    conversation.dialogue.show(
        map(line, text.draw(Diagram.of(conversation.engine.graph(thread if trail else None), trail)))
    )


def _todos(conversation: Conversation, _: str) -> None:
    todos = conversation.details.todos if conversation.details else []
    conversation.dialogue.show(pieces.todos(todos) if todos else [line("There are no todos.")])


def _memory(conversation: Conversation, text: str) -> None:
    from eca.frontends.terminal import memories

    remembered = conversation.engine.memories(
        conversation.folder, conversation.thread if conversation.details else None
    )
    match text.split(maxsplit=1):
        case [] | ["list"]:
            lines = memories.facts(remembered.facts())
        case ["add", fact]:
            lines = memories.facts([remembered.add(fact)])
        case ["show", name]:
            lines = memories.fact_with_sources(remembered.show(name))
        case ["forget", name]:
            lines = iter([line(f"Forgot {', '.join(remembered.forget(name))}.")])
        case _:
            lines = memories.search_results(remembered.search(text.removeprefix("search "), 2400), remembered.thread)
    conversation.dialogue.show(lines)


def _compact(conversation: Conversation, _: str) -> None:
    if conversation.require_details().next:
        raise UsageError("A task is in progress, and eca compacts it when needed. Try again after the task ends.")
    conversation.run(Session.compact, quietly=True)


def _cost(conversation: Conversation, _: str) -> None:
    details = conversation.require_details()
    task = (
        f"{pieces.usage(conversation.engine.result(details.id).usage)}, in {count(details.model_requests, 'request')}"
    )
    conversation.dialogue.show(
        [line(("This task:   ", "dim"), task), line(("This thread: ", "dim"), pieces.usage(details.usage))]
    )
    if details.usage.cost is None:
        conversation.dialogue.print(
            f"No price is known for {details.model}. Add one under [prices] in config.toml.", "dim"
        )


def _reasoning(conversation: Conversation, _: str) -> None:
    conversation.dialogue.print(
        conversation.feed.reasoning.strip() or "The model has shown no reasoning.", "dim italic"
    )


def _exit(conversation: Conversation, _: str) -> None:
    raise ExitPrompt


_HANDLERS: dict[str, Callable[[Conversation, str], None]] = {
    "help": _help,
    "mode": _mode,
    "model": _model,
    "agent": slash_agent.agent,
    "new": slash_threads.new,
    "threads": slash_threads.threads,
    "resume": slash_threads.resume,
    "abandon": slash_threads.abandon,
    "history": _history,
    "diff": _diff,
    "undo": slash_history.undo,
    "rewind": slash_history.rewind,
    "fork": slash_history.fork,
    "apply": slash_children.apply,
    "attempts": slash_children.attempts,
    "each": slash_children.each,
    "workflow": slash_workflow.workflow,
    "retry": slash_children.retry,
    "graph": _graph,
    "todos": _todos,
    "memory": _memory,
    "compact": _compact,
    "context": slash_settings.context,
    "permissions": slash_settings.permissions,
    "cost": _cost,
    "reasoning": _reasoning,
    "exit": _exit,
}
