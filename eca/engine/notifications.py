"""Runs the `Notification` hooks when a thread waits for a person, or ends.

They run after the step is stored, so that they can act on it. The supervisor's marker makes each start at most once.
"""

import json
import time
from contextlib import closing, suppress
from pathlib import Path

from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.config.flags import Flags
from eca.config.hooks import find_hooks
from eca.core.errors import EcaError
from eca.core.events import Stopped
from eca.core.files import digest
from eca.core.state import Status
from eca.core.text import one_line
from eca.engine.setup import resolve_settings
from eca.processes.environment import command_environment
from eca.processes.jobs import Jobs
from eca.processes.sandbox import sandbox_prefix

_WAIT_SECONDS = 2  # a slower hook goes on by itself


def notify(result: Stopped, thread: Thread, head: Step, store: Store) -> list[str]:
    """Return a warning for each hook that failed at once."""
    if result.status in (Status.INTERRUPTED, Status.QUEUED) or thread.is_child:
        return []
    kind = "permission_prompt" if result.waiting else "idle_prompt"
    with suppress(EcaError, OSError):  # the run has reported a file that cannot be read
        found = find_hooks(store.home, Path(thread.project)).hooks
        if not (hooks := [each for each in found if each.event == "Notification" and each.matches(kind)]):
            return []
        options, folder = store.options(head.state), thread.folder()
        secret = resolve_settings(store.home, Path(thread.project), Flags(), options.flags).secret
        message = result.waiting.prompt if result.waiting else f"Thread {thread.id} ended: {result.status}"
        given = {"session_id": thread.id, "cwd": str(folder), "hook_event_name": "Notification", "title": "eca"}
        given |= {"notification_type": kind, "message": message, "status": result.status}
        event = f"{head.state.head} {result.status} {result.waiting and (result.waiting.thread, result.waiting.prompt)}"
        with closing(Jobs(store.home.notifications(thread.id), command_environment(secret))) as jobs:
            named = {digest(f"{event} {hook.command}".encode()): hook for hook in hooks}
            due = {name: hook for name, hook in named.items() if not jobs.has_started(name)}
            prefix = sandbox_prefix(folder, store.home.path, jobs.scratch(), options.hidden) if options.sandbox else []
            for name, hook in due.items():
                argv = [*prefix, "bash", "-c", "--", hook.command]
                variables = hook.variables(thread.project, folder)
                jobs.start(name, argv, folder, hook.seconds, variables=variables, stdin=json.dumps(given))
            deadline = time.monotonic() + _WAIT_SECONDS
            while any(map(jobs.is_running, due)) and time.monotonic() < deadline:
                time.sleep(0.005)
            ended = ((hook, jobs.wait(name)) for name, hook in due.items() if not jobs.is_running(name))
            return [
                f"The Notification hook `{one_line(hook.command, 60)}` failed. {one_line(exit.output, 300)}".strip()
                for hook, exit in ended
                if exit.code
            ]
    return []
