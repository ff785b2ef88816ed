"""Keeps the editor up to date with the stored thread, whichever process has changed it."""

from acp import schema

from eca.config.commands import find_commands
from eca.core.state import Status, Waiting
from eca.engine.status import waiting_at
from eca.engine.views.recorded import open_call, recorded_events, records_at
from eca.frontends.acp import markdown
from eca.frontends.acp.conversation import Conversation
from eca.frontends.acp.editor import Editor
from eca.frontends.acp.feed import Feed

POLL_SECONDS = 0.25
RESUME = "resume"
RUNS_ELSEWHERE = (Status.RUNNING, Status.QUEUED)


class Follower:
    def __init__(self, conversation: Conversation, editor: Editor) -> None:
        self._conversation, self._editor = conversation, editor
        self.feed = Feed(conversation, editor)
        self.status: Status | None = None  # None before the first task
        self.waiting: Waiting | None = None
        self._step, self._record = -1, 0  # the latest that are shown
        self._commands: list[schema.AvailableCommand] = []

    @property
    def may_go_on(self) -> bool:
        """Whether the thread can be expected to change without a prompt."""
        return self.status is Status.WAITING or self.status in RUNS_ELSEWHERE

    def replay(self) -> None:
        """Show the whole conversation, and how to continue it."""
        conversation = self._conversation
        self.catch_up()
        if conversation.cwd.resolve() != conversation.workspace:
            self.feed.warn(f"This thread works in {conversation.workspace}, and not in {conversation.cwd}.")
        self.report_status()
        self.show_commands()

    def catch_up(self) -> None:
        """Read the thread's status, and show what was stored since the last call."""
        conversation = self._conversation
        if conversation.head is None:
            return
        store = conversation.engine.store
        # The status is read first, so that a task which has ended is shown to its end.
        self.status = conversation.engine.listing(conversation.thread).status
        head = store.steps.head(conversation.thread)
        self.waiting = waiting_at(head, store) if self.status is Status.WAITING else None
        if self.status is Status.WAITING and not self.waiting:  # it has just been answered
            self.status = Status.RUNNING
        if head.number == self._step:
            return
        records = records_at(head, store)
        for event in recorded_events(conversation.thread, records, self._record):
            self.feed.show(event)
            self.feed.end_reply()
        self._step, self._record = head.number, records[-1].id
        self.show_open_call()
        self.feed.show_plan()

    def mark_as_shown(self) -> None:
        """Skip what this process has just run, and so has shown live. The caller still holds the thread's lock."""
        if head := self._conversation.head:
            self._step, self._record = head.number, records_at(head, self._conversation.engine.store)[-1].id
            self.feed.show_plan()

    def show_open_call(self) -> None:
        """Show the call that is under way, since no event announces it again when its thread is continued."""
        if (head := self._conversation.head) and (call := open_call(head, self._conversation.engine.store)):
            self.feed.calls.start_call(call)

    def report_changes(self) -> None:
        """Catch up between prompts."""
        before = self.status, self.waiting
        self.catch_up()
        if (self.status, self.waiting) != before:
            self.report_status()

    def report_status(self) -> None:
        """Say what an unfinished thread needs."""
        if self.waiting and self.waiting.kind == "question":
            self.feed.say(markdown.question(self.waiting))
        elif self.waiting:
            self.feed.say(
                f"{markdown.approval(self.waiting)}\n\nThis waits for your approval. Send /{RESUME} to decide."
            )
        elif self.status in RUNS_ELSEWHERE:
            self.feed.say("Another eca process is running this thread.")
        elif self.status in (Status.INTERRUPTED, Status.ERROR):
            self.feed.calls.end_all()
            for problem in self._conversation.engine.result(self._conversation.thread).warnings:
                self.feed.say(f"Error: {problem}")
            self.feed.say(f"The task was interrupted. Send /{RESUME} to continue it, or a message to redirect it.")

    def show_commands(self) -> None:
        conversation = self._conversation
        found = find_commands(conversation.engine.home, conversation.project).by_name
        commands = [schema.AvailableCommand(name=RESUME, description="Continue the unfinished task")]
        for name, each in found.items():
            if name != RESUME:
                hint = schema.AvailableCommandInput(schema.UnstructuredCommandInput(hint=each.argument_hint))
                commands.append(schema.AvailableCommand(name=name, description=each.description, input=hint))
        if commands != self._commands:
            self._commands = commands
            self._editor.send(schema.AvailableCommandsUpdate(available_commands=commands))
