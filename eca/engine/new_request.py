"""Builds the record of a new task from what the user typed."""

from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.core.events import Emit, Notice
from eca.core.records import Request
from eca.engine.args import RunArgs
from eca.engine.attachments import attach, attach_mentioned
from eca.engine.setup import Setup, submitting_project


def make_request(
    text: str, thread: Thread, setup: Setup, agent: str, store: Store, args: RunArgs, emit: Emit
) -> Request:
    """Expand a custom command, and add the attached and mentioned files. `agent` is the one that the text names."""
    settings, request = setup.settings, Request(text=setup.settings.redact(text))
    mentions = text.replace(f"@{agent}", "", 1) if agent else text
    attach(request, args.attach, setup, store)
    if text.startswith("/"):
        from eca.config.commands import invoked_command
        from eca.engine.custom_commands import expand

        project = submitting_project(thread)
        if invoked := invoked_command(text, store.home, project):
            expanded = expand(*invoked, project if thread.repository else thread.folder(), setup, store.home)
            request.typed, request.text = request.text, settings.redact(expanded)
            mentions = f"{invoked[0].body}\n{invoked[1]}"  # and not what its scripts printed
    if "@" in mentions and not thread.repository:
        for warning in attach_mentioned(request, mentions, setup, store, is_typed=args.flags_are_defaults):
            emit(Notice(type="warning", text=warning))
    return request
