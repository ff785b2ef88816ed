"""The prompt's main loop."""

from collections.abc import Callable
from contextlib import suppress
from importlib import import_module, metadata
from itertools import islice
from threading import Thread

from eca.config.settings import untrusted_warning
from eca.core.errors import EcaError, UsageError
from eca.core.text import one_line
from eca.engine.args import RunArgs
from eca.engine.engine import Engine
from eca.engine.session import Session
from eca.frontends.terminal import pieces, reports
from eca.frontends.terminal.interactive import completions, models, slash, slash_threads
from eca.frontends.terminal.interactive.conversation import Conversation
from eca.frontends.terminal.interactive.dialogue import Dialogue
from eca.frontends.terminal.interactive.screen import ExitPrompt, Screen
from eca.frontends.terminal.interactive.waits import Waits
from eca.frontends.terminal.pieces import line

_MAX_HISTORY = 1000


def run_prompt(screen: Screen, args: RunArgs, thread: str | None, task: str, *, opens_latest: bool) -> None:
    """Run the interactive prompt until the user exits.

    `thread` is the thread to open, or None for a new one. `task`, if not empty, is the first input.
    """
    dialogue = Dialogue(screen)
    import_thread = Thread(target=import_module, args=["eca.engine.driver"], daemon=True)
    with Engine(warn=dialogue.warn) as engine, suppress(ExitPrompt):
        conversation = Conversation(engine, dialogue, args, import_thread)
        loop = _Loop(conversation)
        dialogue.show([line(("eca ", "bold"), (f"{metadata.version('eca')} · {conversation.folder}", "dim"))])
        if opens_latest:
            if not (latest := engine.store.latest_in(conversation.folder)):
                raise UsageError(f"No thread has run in {conversation.folder}. Leave out --continue to start one.")
            thread = latest.id
        if thread is not None:
            dialogue.show(reports.recap(conversation.open(thread), dialogue.console))
            conversation.base_url_thread = conversation.thread
            conversation.toolbar.mode = args.flags.get("mode") or conversation.toolbar.mode
            conversation.flags["agent"] = args.flags.get("agent") or conversation.agent
        import_thread.start()
        try:
            loop.attempt(lambda: loop.welcome(task))
            while True:
                loop.attempt(loop.turn)
        finally:
            if conversation.details:
                dialogue.show([line(("To reopen this thread: ", "dim"), (f"eca open {conversation.thread}", "bold"))])


class _Loop:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation, self._dialogue, self._screen = conversation, conversation.dialogue, conversation.screen
        self._waits = Waits(conversation)
        completions.install_completions(conversation)
        self._screen.load_history(list(islice(conversation.history.load_history_strings(), _MAX_HISTORY))[::-1])

    def attempt(self, action: Callable[[], None]) -> None:
        """Call `action` and print any expected error, so that a failed turn does not end the conversation."""
        try:
            action()
            self._conversation.refresh()
        except KeyboardInterrupt:
            self._conversation.is_paused = False
            self._dialogue.print("Stopped.", "yellow")
        except (EcaError, OSError) as error:
            self._dialogue.show([line(("Error: ", "bold red"), str(error))])

    def welcome(self, task: str) -> None:
        """Warn of untrusted settings. Then set up a model if none is set, start the task, or offer to continue."""
        conversation, screen, details = self._conversation, self._screen, self._conversation.details
        if warning := untrusted_warning(conversation.engine.home, conversation.project):
            conversation.feed.warn(warning)
        if not (conversation.settings.can_run or task.startswith("!")):
            self._dialogue.print("No model is set yet. Setting one up takes a minute, and is needed only once.")
            typed_ahead = [screen.entries.get() for _ in range(screen.entries.qsize())]
            models.set_up(conversation)
            if not conversation.settings.can_run:
                typed_ahead, task = [task, *typed_ahead], ""
            screen.prefill("\n".join(each for each in typed_ahead if each and isinstance(each, str)))
        elif not (details or task) and screen.entries.empty():
            self._offer_unfinished()
        elif details and details.next and not (details.waiting or task):
            self._dialogue.print("Its task is unfinished. /resume continues it, and /abandon drops it.", "dim")
        if task and conversation.waiting and not screen.completer.is_command(task):
            # The user has not seen the question yet, so the task must not be taken as the reply.
            self._dialogue.print(
                "Your task was not sent, as the thread waits for you. /abandon TASK drops it.", "yellow"
            )
            screen.prefill(task)
        elif task:
            self._handle_input(task)

    def turn(self) -> None:
        """Do the next thing: resume a paused run, ask the open question, or read the user's next input."""
        conversation, screen = self._conversation, self._screen
        if conversation.is_paused and screen.entries.empty() and not screen.is_leaving:
            conversation.run(Session.resume)
        elif isinstance(text := self._waits.next_input() if conversation.waiting else screen.read(), str) and text:
            self._handle_input(text)

    def _handle_input(self, text: str) -> None:
        """Echo the user's input, and run it as a command or send it to the thread."""
        conversation, is_command = self._conversation, self._screen.completer.is_command(text)
        self._waits.is_postponed &= is_command and not text.startswith(("/res", "/ab"))
        shown = text
        with suppress(EcaError):  # invalid settings are reported where they are needed, and must not block /exit
            shown = conversation.settings.redact(text)
        conversation.remember(shown)
        self._dialogue.show([line(), *pieces.user_message(shown), line()])
        if text.startswith("!"):
            conversation.shell.run(text[1:].strip(), conversation.workspace, conversation.settings)
            return
        custom = slash.custom_name(conversation, text) if is_command else None
        if is_command and not custom:
            slash.execute(conversation, text)
            return
        try:
            if custom and not conversation.is_between_tasks:
                raise UsageError(
                    f"/{custom} starts a task, so it was not sent. Send it when this task has ended, or /abandon that."
                )
            if not conversation.settings.can_run:
                models.set_up(conversation)
            conversation.send(text)
        except (EcaError, KeyboardInterrupt):
            if not (custom and conversation.waiting):  # there the text would be in the way of the question's keys
                self._screen.prefill(text)
            raise

    def _offer_unfinished(self) -> None:
        """Offer to continue this folder's latest thread, if it is unfinished."""
        conversation = self._conversation
        if not (unfinished := conversation.engine.unfinished(conversation.folder)):
            return
        states = {"waiting": "waits for you", "error": "stopped at an error", "interrupted": "was interrupted"}
        state = states.get(unfinished.status, "has a message queued")
        self._dialogue.print(f'\nThread {unfinished.id} {state}: "{one_line(unfinished.task, 120)}"')
        options = ["Continue it", "Start a new thread", "Abandon its task, and keep its files and conversation"]
        entry = self._dialogue.choose(options, "or type a new task")
        if entry == 0:
            slash_threads.resume(conversation, unfinished.id)
        elif entry == 2:
            conversation.open(unfinished.id)
            slash_threads.abandon(conversation, "")
        elif isinstance(entry, str):
            self._handle_input(entry)
