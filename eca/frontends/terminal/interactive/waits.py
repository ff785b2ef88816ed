"""Gets the open thread's question settled: by the user at this prompt, or by another process."""

import time

from eca.core.events import Stopped
from eca.core.locks import Busy
from eca.engine.session import Session
from eca.frontends.terminal.follow import BUSY_ELSEWHERE, Settled, Wait
from eca.frontends.terminal.interactive import questions
from eca.frontends.terminal.interactive.conversation import Conversation
from eca.frontends.terminal.interactive.screen import Entry


class Waits:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation, self._dialogue, self._screen = conversation, conversation.dialogue, conversation.screen
        self.is_postponed = False  # whether the user has postponed the open question
        self._was_settled_elsewhere = False

    def next_input(self) -> Entry:
        """Ask the thread's question and act on the answer or, if the question is postponed, read as usual.

        Returns the input that the caller must handle, if there is any.
        """
        conversation, screen = self._conversation, self._screen
        assert conversation.waiting
        wait = Wait.of(conversation.engine, conversation.thread, conversation.waiting)
        try:
            with screen.checking(wait.check):
                if self.is_postponed or not screen.entries.empty():
                    return screen.read()
                # An Enter that was meant for a question that has just gone must not approve this one.
                reply = questions.ask(wait.waiting, self._dialogue, has_default=not self._was_settled_elsewhere)
            self._was_settled_elsewhere = False
            if isinstance(reply, questions.Answer):
                self._answer(wait, reply)
                return None
        except (Settled, Busy) as error:
            self._dialogue.print(str(error) if isinstance(error, Settled) else BUSY_ELSEWHERE, "yellow")
            self._follow(wait)
            return None
        if reply is None:
            self.is_postponed = True
            self._dialogue.print("The thread is still waiting. Type /resume to be asked again.", "dim")
        return reply

    def _answer(self, wait: Wait, answer: questions.Answer) -> None:
        action = answer.action(self._conversation.shell.with_reports)

        def answer_if_open(session: Session) -> Stopped:
            wait.check()
            return action(session)

        self._conversation.run(answer_if_open, sends_reports=answer.is_typed)

    def _follow(self, wait: Wait) -> None:
        """Show the thread's progress in the other process, until it ends or waits, or the user stops watching."""
        conversation, screen, feed = self._conversation, self._screen, self._conversation.feed
        self.is_postponed, self._was_settled_elsewhere, conversation.waiting = False, True, None
        started, result = time.monotonic(), None
        try:
            with conversation.queued.accepting() as queue, screen.working("Running in another process", queue):
                result = wait.follow(feed.show, lambda: not screen.entries.empty())
        except KeyboardInterrupt:
            pass
        feed.flush()
        if result:
            feed.show_result(result)
            feed.ring(result.status, time.monotonic() - started)
        else:
            self._dialogue.print(f"No longer watching. `eca cancel {wait.thread}` stops the other process.", "dim")
