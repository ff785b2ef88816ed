"""Tracks which thread the prompt has open, and runs that thread."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from threading import Thread

from eca.config.settings import Settings
from eca.core.errors import EcaError, UsageError
from eca.core.state import Status, Usage, Waiting
from eca.core.text import one_line
from eca.engine.admin.agents import AgentAdmin
from eca.engine.args import RunArgs
from eca.engine.engine import Engine
from eca.engine.session import Action
from eca.engine.setup import check_workspace, resolve_settings
from eca.engine.views.threads import Details
from eca.frontends.terminal.escaping import printable
from eca.frontends.terminal.interactive.completer import is_command
from eca.frontends.terminal.interactive.dialogue import Dialogue
from eca.frontends.terminal.interactive.feed import Feed


class Conversation:
    """The state of the prompt: the open thread, the flags that the user has chosen, and any open question."""

    def __init__(self, engine: Engine, dialogue: Dialogue, args: RunArgs, import_thread: Thread) -> None:
        self.engine, self.dialogue, self.feed = engine, dialogue, Feed(dialogue)
        self.screen, self.toolbar = dialogue.screen, dialogue.screen.live.toolbar
        self.folder = check_workspace(args.workspace or Path(), engine.home)
        self.flags = args.flags.copy()
        self._args, self.import_thread = replace(args, flags_are_defaults=True), import_thread
        self.base_url_thread = ""  # the only stored thread to which the `base_url` flag applies
        self.thread = ""  # the id is chosen before the thread is stored, so that messages can be queued for it
        self.details: Details | None = None
        self.waiting: Waiting | None = None  # the question or approval that the user is being asked for
        self.is_paused = False  # paused for a slash command or a change of mode; the run then resumes by itself
        self.start_new_thread()

    @property
    def workspace(self) -> Path:
        return Path(self.details.workspace) if self.details else self.folder

    @property
    def project(self) -> Path:
        return Path(self.engine.store.threads.get(self.thread).project) if self.details else self.folder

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

    def require_details(self) -> Details:
        """Return the open thread's details. Raises UsageError if the thread has no task yet."""
        if self.details is None:
            raise UsageError("This thread has not started yet. Give it a task, or open another with /resume.")
        return self.details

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
        live, toolbar = self.screen.live, self.toolbar
        self.details = details = self.engine.show(self.thread) if self.engine.store.threads.find(self.thread) else None
        self.waiting = details.waiting if details else None
        live.queued = [printable(one_line(details.queued))] if details and details.queued else []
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

    def run(self, action: Action, *, quietly: bool = False, once: RunArgs | None = None) -> None:
        """Run the thread until it waits, ends or is stopped. `once` says how to split a task, or to retry it."""
        self.is_paused = False
        mode, entries, settings = self.toolbar.mode, self.screen.entries, self.settings

        def should_pause() -> bool:
            self.is_paused = self.toolbar.mode != mode or not entries.empty()
            return self.is_paused

        flags = self.flags | RunArgs.of({"mode": mode}).flags
        if self.details and self.thread != self.base_url_thread:
            flags.pop("base_url", None)
        workspace, step = (None, self.details.step) if self.details else (self.folder, None)
        args = replace(self._args, flags=flags, workspace=workspace, should_pause=should_pause, at_step=step)
        if self.waiting and self.waiting.thread:
            args = replace(args, child=self.waiting.thread, at_step=self.waiting.step)
        if once:
            args = replace(args, attempts=once.attempts, each=once.each, retry=once.retry)
        try:
            # The screen's thread needs its own database connection to queue messages.
            with (
                Engine(self.engine.home) as queue_engine,
                self.screen.working("Starting", self._message_queuer(queue_engine, settings)),
            ):
                self.import_thread.join()
                with self.engine.session(self.thread, args, self.feed.show) as session:
                    for result in session.results(action):
                        self.is_paused &= result.status is Status.INTERRUPTED
                        self.feed.flush()
                        if not (self.is_paused or quietly):
                            self.feed.show_result(result)
            self.flags["agent"] = self.engine.show(self.thread).agent or ""  # a tool call may switch agents
        finally:
            self.feed.flush()
            self.toolbar.message = ""
            self.refresh()

    def _message_queuer(self, queue_engine: Engine, settings: Settings) -> Callable[[str], bool]:
        """Return a function that queues a message typed during a run, and says whether it handled the text."""

        def queue(text: str) -> bool:
            if is_command(text) or not self.screen.entries.empty():  # an earlier command may switch threads
                self.toolbar.message = "Your input will be handled when this step ends. Esc stops the step."
                return False
            try:
                queue_engine.steer(self.thread, text, settings)
            except EcaError as error:
                self.dialogue.warn(str(error))
                self.screen.prefill(text)
            else:
                self.screen.live.queued.append(printable(settings.redact(one_line(text))))
            return True

        return queue
