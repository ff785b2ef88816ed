"""The prompt's main loop."""

from collections.abc import Callable
from contextlib import suppress
from importlib import import_module, metadata
from itertools import islice
from threading import Thread

from prompt_toolkit.history import FileHistory

from eca.config.settings import distrust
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

_HISTORY = 1000


def converse(screen: Screen, args: RunArgs, thread: str | None) -> None:
    dialogue = Dialogue(screen)
    loading = Thread(target=import_module, args=["eca.engine.driver"], daemon=True)
    with Engine(warn=dialogue.warn) as engine, suppress(ExitPrompt):
        conversation = Conversation(engine, dialogue, args, loading)
        loop = _Loop(conversation)
        dialogue.show([line(("eca ", "bold"), (f"{metadata.version('eca')} · {conversation.folder}", "dim"))])
        if thread:
            dialogue.show(reports.recap(conversation.open(thread), dialogue.console))
            conversation.moved = conversation.thread
            conversation.toolbar.mode = args.flags.get("mode") or conversation.toolbar.mode
            conversation.flags["agent"] = args.flags.get("agent") or conversation.agent
        loading.start()
        try:
            loop.attempt(loop.welcome)
            while True:
                loop.attempt(loop.turn)
        finally:
            if conversation.details:
                dialogue.show([line(("To come back: ", "dim"), (f"eca open {conversation.thread}", "bold"))])


class _Loop:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation, self._dialogue, self._screen = conversation, conversation.dialogue, conversation.screen
        self._is_left = False  # whether the user has put off the open question
        completions.teach(conversation)
        path = conversation.engine.home.path / "history"
        path.touch(0o600)
        self._history = FileHistory(path)
        self._screen.recall(list(islice(self._history.load_history_strings(), _HISTORY))[::-1])

    def attempt(self, step: Callable[[], None]) -> None:
        """No failure of one turn ends the conversation."""
        try:
            step()
            self._conversation.refresh()
        except KeyboardInterrupt:
            self._conversation.is_paused = False
            self._dialogue.tell("Stopped.", "yellow")
        except (EcaError, OSError) as error:
            self._dialogue.show([line(("Error: ", "bold red"), str(error))])

    def welcome(self) -> None:
        conversation = self._conversation
        if warning := distrust(conversation.engine.home, conversation.project):
            conversation.feed.warn(warning)
        if not conversation.settings.can_run:
            self._dialogue.tell("No model is set yet. This takes a minute, and is asked only once.")
            held = [self._screen.entries.get() for _ in range(self._screen.entries.qsize())]
            models.set_up(conversation)
            self._screen.offer("\n".join(each for each in held if isinstance(each, str)))
        elif not conversation.details and self._screen.entries.empty():
            self._offer_unfinished()

    def turn(self) -> None:
        conversation, screen = self._conversation, self._screen
        if conversation.is_paused and screen.entries.empty() and not screen.is_leaving:
            conversation.run(Session.resume)
        elif conversation.waiting and not self._is_left and screen.entries.empty():
            reply = questions.put(conversation.waiting, self._dialogue)
            if reply is None:
                self._is_left = True
                self._dialogue.tell("Left waiting. /resume asks again.", "dim")
            elif isinstance(reply, str):
                self._take(reply)
            else:
                conversation.run(reply)
        elif isinstance(text := screen.read(), str) and text:
            self._take(text)

    def _take(self, text: str) -> None:
        conversation = self._conversation
        self._is_left = self._is_left and is_command(text) and not text.startswith("/res")
        shown = text
        with suppress(EcaError):  # wrong settings are reported by what needs them, and must not bar /exit
            shown = conversation.settings.redact(text)
        self._history.store_string(valid_unicode(shown))
        self._dialogue.show([line(), *pieces.said(shown), line()])
        if is_command(text):
            slash.execute(conversation, text)
            return
        try:
            if not conversation.settings.can_run:
                models.set_up(conversation)
            conversation.run(lambda session: session.say(text))
        except (EcaError, KeyboardInterrupt):
            self._screen.offer(text)
            raise

    def _offer_unfinished(self) -> None:
        conversation = self._conversation
        if not (left := conversation.engine.unfinished(conversation.folder)):
            return
        state = {"waiting": "waits for you", "error": "stopped at an error", "interrupted": "was interrupted"}
        self._dialogue.tell(
            f'\nThread {left.id} {state.get(left.status, "has a message queued")}: "{one_line(left.task, 120)}"'
        )
        entry = self._dialogue.choose(["Go on with it", "Start a new thread"], "or type a new task")
        if entry == 0:
            slash.execute(conversation, f"/resume {left.id}")
        elif isinstance(entry, str):
            self._take(entry)
