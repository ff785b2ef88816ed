"""The prompt's main loop."""

from collections.abc import Callable
from contextlib import suppress
from importlib import import_module, metadata
from itertools import islice
from threading import Thread

from prompt_toolkit.history import FileHistory

from eca.config.settings import untrusted_warning
from eca.core.errors import EcaError
from eca.core.text import one_line, valid_unicode
from eca.engine.args import RunArgs
from eca.engine.engine import Engine
from eca.engine.session import Session
from eca.frontends.terminal import pieces, reports
from eca.frontends.terminal.interactive import completions, models, questions, slash
from eca.frontends.terminal.interactive.completer import is_command
from eca.frontends.terminal.interactive.conversation import Conversation
from eca.frontends.terminal.interactive.dialogue import Dialogue
from eca.frontends.terminal.interactive.screen import ExitPrompt, Screen
from eca.frontends.terminal.pieces import line

_MAX_HISTORY = 1000


def run_prompt(screen: Screen, args: RunArgs, thread: str | None) -> None:
    """Run the interactive prompt until the user exits. `thread` is the thread to open, or None for a new one."""
    dialogue = Dialogue(screen)
    import_thread = Thread(target=import_module, args=["eca.engine.driver"], daemon=True)
    with Engine(warn=dialogue.warn) as engine, suppress(ExitPrompt):
        conversation = Conversation(engine, dialogue, args, import_thread)
        loop = _Loop(conversation)
        dialogue.show([line(("eca ", "bold"), (f"{metadata.version('eca')} · {conversation.folder}", "dim"))])
        if thread:
            dialogue.show(reports.recap(conversation.open(thread), dialogue.console))
            conversation.base_url_thread = conversation.thread
            conversation.toolbar.mode = args.flags.get("mode") or conversation.toolbar.mode
            conversation.flags["agent"] = args.flags.get("agent") or conversation.agent
        import_thread.start()
        try:
            loop.attempt(loop.welcome)
            while True:
                loop.attempt(loop.turn)
        finally:
            if conversation.details:
                dialogue.show([line(("To reopen this thread: ", "dim"), (f"eca open {conversation.thread}", "bold"))])


class _Loop:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation, self._dialogue, self._screen = conversation, conversation.dialogue, conversation.screen
        self._is_postponed = False  # whether the user has postponed the open question
        completions.install_completions(conversation)
        path = conversation.engine.home.path / "history"
        path.touch(0o600)
        self._history = FileHistory(path)
        self._screen.load_history(list(islice(self._history.load_history_strings(), _MAX_HISTORY))[::-1])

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

    def welcome(self) -> None:
        """Warn of untrusted settings, then set up a model if none is set, or else offer an unfinished thread."""
        conversation = self._conversation
        if warning := untrusted_warning(conversation.engine.home, conversation.project):
            conversation.feed.warn(warning)
        if not conversation.settings.can_run:
            self._dialogue.print("No model is set yet. Setting one up takes a minute, and is needed only once.")
            typed_ahead = [self._screen.entries.get() for _ in range(self._screen.entries.qsize())]
            models.set_up(conversation)
            self._screen.prefill("\n".join(each for each in typed_ahead if isinstance(each, str)))
        elif not conversation.details and self._screen.entries.empty():
            self._offer_unfinished()

    def turn(self) -> None:
        """Do the next thing: resume a paused run, ask the open question, or read the user's next input."""
        conversation, screen = self._conversation, self._screen
        if conversation.is_paused and screen.entries.empty() and not screen.is_leaving:
            conversation.run(Session.resume)
        elif conversation.waiting and not self._is_postponed and screen.entries.empty():
            reply = questions.ask(conversation.waiting, self._dialogue)
            if reply is None:
                self._is_postponed = True
                self._dialogue.print("The thread is still waiting. Type /resume to be asked again.", "dim")
            elif isinstance(reply, str):
                self._handle_input(reply)
            else:
                conversation.run(reply)
        elif isinstance(text := screen.read(), str) and text:
            self._handle_input(text)

    def _handle_input(self, text: str) -> None:
        """Echo the user's input, and run it as a slash command or send it to the thread."""
        conversation = self._conversation
        self._is_postponed = self._is_postponed and is_command(text) and not text.startswith("/res")
        shown = text
        with suppress(EcaError):  # invalid settings are reported where they are needed, and must not block /exit
            shown = conversation.settings.redact(text)
        self._history.store_string(valid_unicode(shown))
        self._dialogue.show([line(), *pieces.user_message(shown), line()])
        if is_command(text):
            slash.execute(conversation, text)
            return
        try:
            if not conversation.settings.can_run:
                models.set_up(conversation)
            conversation.run(lambda session: session.handle_message(text))
        except (EcaError, KeyboardInterrupt):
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
        entry = self._dialogue.choose(["Continue it", "Start a new thread"], "or type a new task")
        if entry == 0:
            slash.execute(conversation, f"/resume {unfinished.id}")
        elif isinstance(entry, str):
            self._handle_input(entry)
