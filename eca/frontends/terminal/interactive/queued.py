"""Queues the messages that are typed during a run, and takes them back."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from threading import Lock, Thread
from typing import TYPE_CHECKING

from eca.config.settings import Settings
from eca.core.errors import EcaError
from eca.core.locks import Busy
from eca.core.text import one_line
from eca.engine.engine import Engine
from eca.frontends.terminal.escaping import printable
from eca.frontends.terminal.interactive.input_line import as_message

if TYPE_CHECKING:
    from eca.frontends.terminal.interactive.conversation import Conversation

_RETRY_SECONDS = 0.05


class QueuedMessages:
    def __init__(self, conversation: "Conversation") -> None:
        self._conversation, self._screen, self._dialogue = conversation, conversation.screen, conversation.dialogue
        self._withdrawing = Lock()
        self._screen.withdraw = self._start_withdrawing

    @contextmanager
    def accepting(self) -> Iterator[Callable[[str], bool]]:
        """Yield a function for the screen's thread, which queues typed text and says whether it handled the text."""
        with Engine(self._conversation.engine.home) as engine:  # that thread needs its own database connection
            try:
                yield partial(self._add, engine, self._conversation.settings)
            finally:
                self._screen.live.was_delivered = False

    def refresh(self) -> None:
        """Show the messages that are in the inbox now."""
        queued = self._conversation.engine.store.inbox(self._conversation.thread).waiting()
        self._screen.live.queued = [printable(one_line(queued.text))] if queued else []

    def withdraw(self, engine: Engine, thread: str) -> bool:
        """Move the undelivered messages to the input line, and return whether there were any."""
        while True:
            try:
                messages = engine.store.inbox(thread).withdraw()
                break
            except Busy:
                time.sleep(_RETRY_SECONDS)
        self._screen.live.queued = []
        if messages:
            self._screen.prefill(as_message("\n\n".join(map(self._conversation.shell.take_back, messages))))
            self._dialogue.print("Withdrawn: the model will not get the text below, unless you send it again.", "dim")
        return bool(messages)

    def _add(self, engine: Engine, settings: Settings, text: str) -> bool:
        conversation, screen = self._conversation, self._screen
        if screen.completer.is_command(text) or not screen.entries.empty():  # an earlier command may switch threads
            conversation.toolbar.message = "Your input will be handled when this step ends. Esc stops the step."
            return False
        try:
            engine.steer(conversation.thread, conversation.shell.with_reports(text), settings)
        except EcaError as error:
            self._dialogue.warn(str(error))
            screen.prefill(text)
        else:
            conversation.shell.mark_sent()
            conversation.remember(settings.redact(text))
            screen.live.queued.append(printable(one_line(settings.redact(text))))
        return True

    def _start_withdrawing(self) -> None:
        """Withdraw in a thread of its own, because that may have to wait until a step of the run has ended."""

        def work(thread: str) -> None:
            try:
                with Engine(self._conversation.engine.home) as engine:
                    if not self.withdraw(engine, thread):
                        self._dialogue.print("Too late to withdraw: the message was delivered to the model.", "yellow")
            except EcaError as error:
                self._dialogue.warn(f"The message is still queued. {error}")
            finally:
                self._screen.live.was_delivered = False
                self._withdrawing.release()

        if self._withdrawing.acquire(blocking=False):
            Thread(target=work, args=[self._conversation.thread], daemon=True).start()
