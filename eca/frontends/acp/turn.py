"""One prompt: runs the thread, or follows another process that runs it, until it ends or asks a question."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from operator import methodcaller
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from acp import schema

from eca.core import events
from eca.core.errors import EcaError, UsageError
from eca.core.locks import Busy
from eca.core.records import Request
from eca.core.state import Status, Waiting
from eca.engine.session import Action, Session
from eca.frontends.acp import approvals
from eca.frontends.acp.approvals import Choice
from eca.frontends.acp.conversation import Conversation
from eca.frontends.acp.editor import Editor
from eca.frontends.acp.follower import POLL_SECONDS, RESUME, RUNS_ELSEWHERE, Follower
from eca.frontends.acp.prompts import Block, read_prompt


class Turn:
    def __init__(self, conversation: Conversation, follower: Follower, editor: Editor) -> None:
        self._conversation, self._follower, self._editor, self._feed = conversation, follower, editor, follower.feed
        self._thread = conversation.thread
        self.stop = Event()
        self._is_cancelled = False  # the person has stopped the turn, as opposed to closing the editor
        self._unsent = ""  # a message that waits until an approval is decided

    def cancel(self) -> None:
        self._is_cancelled = True
        self.stop.set()

    def run(self, blocks: Sequence[Block]) -> schema.StopReason:
        try:
            self._begin(blocks)
            self._go_on()
        except KeyboardInterrupt:
            self.stop.set()
        except EcaError:
            if not self.stop.is_set():
                raise
        finally:
            if not self._follower.may_go_on:
                self._feed.calls.end_all()
        if self.stop.is_set():
            return "cancelled"
        return "max_turn_requests" if self._follower.status is Status.LIMIT else "end_turn"

    def _begin(self, blocks: Sequence[Block]) -> None:
        """Hand the prompt to the thread, according to the thread's state."""
        conversation, follower = self._conversation, self._follower
        asked = follower.waiting
        follower.catch_up()
        follower.show_commands()
        conversation.connect_servers()
        while conversation.warnings:
            self._feed.warn(conversation.warnings.pop(0))
        head, waiting = conversation.head, follower.waiting
        is_new_task = not (head and head.next) or conversation.engine.has_just_jumped(self._thread)
        with TemporaryDirectory(prefix="eca-") as scratch:
            message = read_prompt(blocks, conversation.workspace, Path(scratch), can_attach=is_new_task)
            text = message.text
            self._feed.start_turn(text)
            if text == f"/{RESUME}" or (not is_new_task and self._is_the_task(text)):
                if head is None or (head.next is None and follower.status is not Status.LIMIT):
                    self._feed.say("There is no unfinished task to continue.")
                elif not follower.may_go_on:
                    self._run(Session.resume)
            elif asked and asked.kind == "question" and asked != waiting:
                self._feed.say("The question was answered elsewhere, so your answer was not used.")
            elif is_new_task:
                self._run(methodcaller("start", text), files=message.files, is_new_task=True)
            elif waiting and waiting.kind == "question":
                self._run(methodcaller("answer", text, by_position=True), waiting)
            elif waiting:
                self._unsent = text
            elif follower.status in RUNS_ELSEWHERE:
                if not conversation.engine.steer(self._thread, text, conversation.settings):
                    self._run(Session.resume)
            else:
                self._run(methodcaller("handle_message", text))

    def _is_the_task(self, text: str) -> bool:
        """Whether the text repeats the unfinished task, as a retry after a crash or an error does."""
        head = self._conversation.head
        request = self._conversation.engine.store.log.get(head.state.task.request) if head else None
        return isinstance(request, Request) and text == (request.typed or request.text)

    def _go_on(self) -> None:
        follower, engine = self._follower, self._conversation.engine
        while not self.stop.is_set():
            if follower.waiting and follower.waiting.kind != "question":
                self._decide(follower.waiting)
            elif follower.status in RUNS_ELSEWHERE:
                if self.stop.wait(POLL_SECONDS) and self._is_cancelled:
                    with suppress(UsageError):  # it has ended, or runs where no signal reaches it
                        engine.stop(self._thread)
                follower.catch_up()
            elif follower.status is Status.ERROR:
                raise EcaError(" ".join(engine.result(self._thread).warnings))
            else:
                follower.report_status()
                return

    def _decide(self, waiting: Waiting) -> None:
        conversation, follower = self._conversation, self._follower
        choice = approvals.ask(waiting, self._thread, conversation.engine, self._editor, self._feed.calls, self.stop)
        if self.stop.is_set():
            return
        text, self._unsent = self._unsent, ""
        if text and choice is not Choice.REJECT:
            if waiting.gate:  # there may be no model after it
                self._feed.say("Your message was not used: a gate takes one only as the reason for a rejection.")
            else:
                conversation.engine.steer(self._thread, text, conversation.settings)
        if choice is Choice.REJECT:
            action = methodcaller("reject", text)
        else:
            action = methodcaller("approve", always=choice is Choice.ALWAYS)
        try:
            if choice:
                self._run(action, waiting)
                return
        except (UsageError, Busy):
            follower.catch_up()
            if follower.waiting == waiting:
                raise
        self._feed.say("That was decided elsewhere, so your answer was not used." if choice else "Decided elsewhere.")
        follower.catch_up()

    def _run(
        self, action: Action, waiting: Waiting | None = None, files: Sequence[Path] = (), *, is_new_task: bool = False
    ) -> None:
        """Run the thread in this process. A change of mode pauses it between two steps, to continue in the new mode."""
        conversation, follower = self._conversation, self._follower
        mode = conversation.mode
        has_started = is_paused = False

        def should_pause() -> bool:
            nonlocal is_paused
            is_paused = is_paused or conversation.mode is not mode
            return is_paused

        def emit(event: events.Event) -> None:
            nonlocal has_started
            if isinstance(event, events.Started):
                has_started = True
                follower.show_open_call()
            self._feed.show(event)

        args = replace(conversation.run_args(self.stop, should_pause, is_new_task=is_new_task), attach=files)
        if waiting:
            args = replace(args, at_step=waiting.step, child=waiting.thread)
        if self.stop.is_set():
            return
        with conversation.engine.session(self._thread, args, emit) as session:
            try:
                for result in session.results(action):
                    self._feed.show(result)
            finally:
                if has_started:
                    follower.mark_as_shown()
        follower.catch_up()
        conversation.release_reservation()
        if is_paused and follower.status is Status.INTERRUPTED:
            self._run(Session.resume)
