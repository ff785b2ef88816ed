"""Follows a thread that another process is running, for `eca show --follow`."""

import json
import time

from eca.core.database import Disconnected
from eca.core.state import Status
from eca.engine.engine import Engine
from eca.frontends.terminal import reports
from eca.frontends.terminal.escaping import json_text

_POLL_SECONDS = 0.25


def follow_thread(engine: Engine, thread: str, *, as_json: bool) -> Status:
    """Print the thread's steps as they are stored, until it ends or waits. Returns its final status."""
    after, status = -1, Status.RUNNING
    while status in (Status.RUNNING, Status.QUEUED):
        if after >= 0:
            time.sleep(_POLL_SECONDS)
        try:
            status, entries = engine.listing(thread).status, engine.timeline(thread, after)
        except Disconnected:
            time.sleep(1)  # keep trying, because the workers also wait for the database to come back
            continue
        for entry in entries:
            after = entry.step
            if as_json:
                print(json.dumps({"type": "step", **entry.model_dump(mode="json")}), flush=True)
            else:
                reports.show(reports.history([entry]))
        if entries:  # the status may have been read between two of these steps, so poll again
            status = Status.RUNNING
    if as_json:
        print(json_text(engine.result(thread)))
    else:
        reports.show(reports.details(engine.show(thread)))
    return status
