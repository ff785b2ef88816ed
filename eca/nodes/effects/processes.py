"""Starts a named background process exactly once, and reads its output."""

import math
import re
import time
from contextlib import closing

from eca.core.records import Intent, Result
from eca.core.state import State
from eca.core.text import join_names, uncoloured
from eca.nodes.context import RunContext
from eca.nodes.effects.background import record_background_changes
from eca.nodes.effects.commands import argv_for
from eca.processes.named import Process
from eca.tools.context import ToolError
from eca.tools.proposals import Command, Observation, ProcessQuery

_MAX_RUNNING = 20
_MAX_MATCHED_CHARS = 100_000  # of the latest output
_POLL_SECONDS = 0.05


def start_process(command: Command, blank: Result, state: State, run: RunContext) -> Result:
    processes, name = run.processes, command.background

    def new_intent() -> Intent:
        return Intent(command=command.script, process=processes.reserve(), snapshot=run.snapshots.take())

    def start() -> Result:
        others = [each.name for each in processes.running() if each.job.name != intent.process]
        if not processes.has_started(intent.process):
            if name in others or len(others) >= _MAX_RUNNING or not processes.is_known(intent.process):
                refusal = run.harness.note("process_not_started", names=join_names(others) or "none")
                return blank.model_copy(update={"text": refusal, "ok": False})
            if earlier := processes.find(name):
                processes.discard(earlier.job.name)
            with closing(processes):
                label = {"name": name, "command": intent.command}
                processes.start(intent.process, argv_for(command, run), run.workspace, math.inf, label=label)
        filled = {"text": run.harness.note("process_started", name=name), "snapshot": intent.snapshot}
        return blank.model_copy(update=filled)

    record_background_changes(state, run)
    intent = run.journal.once(Intent, new_intent)
    return run.journal.once(Result, start)


def read_process(query: ProcessQuery, run: RunContext) -> Observation:
    """Return the output that the model has not seen yet."""
    if not (process := run.processes.find(query.name)):
        known = join_names([each.name for each in run.processes.all()]) or "none"
        raise ToolError(
            f"There is no process {query.name!r}. There are: {known}. Start one with `bash` and `background`."
        )
    job = process.job.name
    offset = next((each.read_to[job] for each in run.journal.latest(Result) if job in each.read_to), 0)
    has_matched = query.pattern is None or _wait_for(query.pattern, query.seconds, process, offset, run)
    if query.stops and process.is_running:
        run.processes.stop([process.job])
    status = process.status
    data, end = process.output_from(offset)
    waited = f" in {query.seconds:g} s" if status == "running" else ""
    missed = "" if has_matched else f" The pattern did not appear{waited}."
    lost = f"[{end - offset - len(data):,} older bytes were not kept]\n" if end - offset > len(data) else ""
    output = _text(data).rstrip("\n") or "(no new output)"
    return Observation(f"{lost}{output}\n[{query.name}: {status}.{missed}]", read_to={job: end})


def _wait_for(pattern: re.Pattern[str], seconds: float, process: Process, offset: int, run: RunContext) -> bool:
    deadline, seen = time.monotonic() + seconds, ""
    while True:
        was_running = process.is_running
        data, offset = process.output_from(offset)
        if data and pattern.search(seen := seen[-_MAX_MATCHED_CHARS:] + _text(data)):
            return True
        if not was_running or time.monotonic() > deadline:
            return False
        run.jobs.sleep(_POLL_SECONDS)


def _text(data: bytes) -> str:
    return uncoloured(data.decode(errors="replace").replace("\0", "\ufffd"))
