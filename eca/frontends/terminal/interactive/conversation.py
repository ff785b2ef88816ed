"""Tracks which thread the prompt has open, and runs that thread."""

import time
from dataclasses import replace
from pathlib import Path
from threading import Thread

from prompt_toolkit.history import FileHistory

from eca.config.settings import Settings
from eca.core.errors import UsageError
from eca.core.events import Event, Started, StepSaved
from eca.core.files import expand_home
from eca.core.state import Status, Usage, Waiting
from eca.core.text import valid_unicode
from eca.engine.admin.agents import AgentAdmin
from eca.engine.args import RunArgs
from eca.engine.engine import Engine
from eca.engine.session import Action
from eca.engine.setup import check_workspace, resolve_settings
from eca.engine.views.threads import Details
from eca.frontends.terminal.escaping import printable
from eca.frontends.terminal.interactive.dialogue import Dialogue
from eca.frontends.terminal.interactive.feed import Feed
from eca.frontends.terminal.interactive.queued import QueuedMessages
from eca.frontends.terminal.interactive.shell import Shell


class Conversation:
    """The state of the prompt: the open thread, the flags that the user has chosen, and any open question."""

    def __init__(self, engine: Engine, dialogue: Dialogue, args: RunArgs, import_thread: Thread) -> None:
        self.engine, self.dialogue, self.feed = engine, dialogue, Feed(dialogue)
        self.screen, self.toolbar = dialogue.screen, dialogue.screen.live.toolbar
        self.folder = check_workspace(args.workspace or Path(), engine.home)
        self.flags = args.flags.copy()
        self._args, self.import_thread = replace(args, flags_are_defaults=True), import_thread
        self.base_url_thread = ""  # the only stored thread to which the `base_url` and `provider` flags apply
        self.thread = ""  # the id is chosen before the thread is stored, so that messages can be queued for it
        self.details: Details | None = None
        self.waiting: Waiting | None = None  # the question or approval that the user is being asked for
        self.is_paused = False  # paused for a slash command or a change of mode; the run then resumes by itself
        self.project = self.folder
        self.shell, self.queued = Shell(dialogue), QueuedMessages(self)
        (path := engine.home.path / "history").touch(0o600)
        self.history = FileHistory(path)
        self.start_new_thread()

    @property
    def workspace(self) -> Path:
        return Path(self.details.workspace) if self.details else self.folder

    @property
    def is_between_tasks(self) -> bool:
        """Whether a message would start a task."""
        return not (self.details and self.details.next) or self.engine.has_just_jumped(self.thread)

    @property
    def settings(self) -> Settings:
        return resolve_settings(
            self.engine.home, self.project, self.flags, model=self.details.model if self.details else ""
        )

    @property
    def agents(self) -> AgentAdmin:
        return AgentAdmin(self.engine.home, self.project)

    @property
    def agent(self) -> str:
        return self.flags.get("agent", self.agents.default_agent)

    def path(self, typed: str) -> Path:
        """The file that the user names in a slash command, perhaps in quotes or after `@`."""
        return self.workspace / expand_home(typed.strip().strip("'\"").removeprefix("@"))

    def require_details(self) -> Details:
        """Return the open thread's details. Raises UsageError if the thread has no task yet."""
        if self.details is None:
            raise UsageError("This thread has not started yet. Give it a task, or open another with /resume.")
        return self.details

    def remember(self, text: str) -> None:
        """Store an input, which must be redacted, in the history of later prompts."""
        self.history.store_string(valid_unicode(text))

    def start_new_thread(self) -> None:
        self.thread, self.is_paused = self.engine.new_id(), False
        self.refresh()

    def open(self, thread: str) -> Details:
        """Switch to a stored thread, and adopt that thread's mode and agent."""
        details = self.engine.show(thread)
        self.thread, self.is_paused, self.toolbar.mode = details.id, False, details.mode
        self.flags["agent"] = details.agent or ""
        self.refresh()
        return details

    def refresh(self) -> None:
        """Update the toolbar, the todos and the open question from the stored thread."""
        toolbar = self.toolbar
        self.details = details = self.engine.show(self.thread) if self.engine.store.threads.find(self.thread) else None
        self.project = Path(self.engine.store.threads.get(self.thread).project) if details else self.folder
        self.waiting = details.waiting if details else None
        self.queued.refresh()
        self.feed.show_todos(details.todos if details and details.next else ())
        toolbar.thread = self.thread if details else ""
        settings, found = self.settings, self.agents.agent_store.find(self.agent)
        agent = found.agent if found else None
        toolbar.agent, toolbar.colour = (agent.name, agent.colour) if agent else ("", "")
        toolbar.model = printable(self.flags.get("model") or (agent and agent.model) or settings.model or "no model")
        if details:
            self.feed.show_usage(details.usage, details.context_tokens, details.context_window)
        else:
            self.feed.show_usage(Usage(), 0, settings.context_window)

    def send(self, text: str) -> None:
        """Send a message: as a new task, as a reply to the thread's question, or as directions for a stopped task."""
        if self.is_between_tasks:
            self.run(lambda session: session.handle_message(text), once=RunArgs())
        else:
            self.run(lambda session: session.handle_message(self.shell.with_reports(text)), sends_reports=True)

    def run(
        self, action: Action, *, quietly: bool = False, once: RunArgs | None = None, sends_reports: bool = False
    ) -> None:
        """Run the thread until it waits, ends or is stopped.

        `once` has the options that are not kept, and is given for every new task. `sends_reports` says that the
        action's text includes the user's shell commands, which a new task gets as an attachment.
        """
        self.is_paused, started = False, time.monotonic()
        is_new_task = bool(once and not once.retry)

        def show(event: Event) -> None:
            if isinstance(event, Started) and (is_new_task or sends_reports):  # the user's input is stored
                self.shell.mark_sent()
            elif isinstance(event, StepSaved) and event.node == "recall":
                self.queued.refresh()
            self.feed.show(event)

        try:
            with (
                self.shell.reports_as_files(is_wanted=is_new_task) as files,
                self.queued.accepting() as queue,
                self.screen.working("Starting", queue),
            ):
                args = replace(self._run_args(once or RunArgs()), attach=files)
                self.import_thread.join()
                with self.engine.session(self.thread, args, show) as session:
                    for result in session.results(action):
                        self.is_paused &= result.status is Status.INTERRUPTED
                        self.feed.flush()
                        if not (self.is_paused or quietly):
                            self.feed.show_result(result)
            self.feed.ring(result.status, time.monotonic() - started)
            self.flags["agent"] = self.engine.show(self.thread).agent or ""  # a tool call may switch agents
        finally:
            self.feed.flush()
            self.toolbar.message = ""
            self.refresh()

    def _run_args(self, once: RunArgs) -> RunArgs:
        mode, entries = self.toolbar.mode, self.screen.entries

        def should_pause() -> bool:
            self.is_paused = self.toolbar.mode != mode or not entries.empty()
            return self.is_paused

        flags = self.flags | RunArgs.of({"mode": mode}).flags
        if self.details and self.thread != self.base_url_thread:
            flags.pop("base_url", None)
            flags.pop("provider", None)
        workspace, step = (None, self.details.step) if self.details else (self.folder, None)
        args = replace(self._args, flags=flags, workspace=workspace, should_pause=should_pause, at_step=step)
        if self.waiting and self.waiting.thread:
            args = replace(args, child=self.waiting.thread, at_step=self.waiting.step)
        return replace(
            args, attempts=once.attempts, each=once.each, retry=once.retry, workflow=once.workflow, inputs=once.inputs
        )
