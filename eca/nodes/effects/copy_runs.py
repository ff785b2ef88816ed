"""Running a test command in a proof's copy. Like any command, it is journalled and survives a kill."""

import secrets
from collections.abc import Mapping

from eca.core.events import Proving
from eca.core.records import CopyRun, Intent
from eca.core.text import one_line, uncoloured
from eca.nodes.context import RunContext
from eca.nodes.effects.commands import sandbox_for
from eca.nodes.effects.outputs import fit_output
from eca.nodes.effects.reports import TestReports, as_test_run
from eca.proof.baseline import Baseline
from eca.proof.changes import Side
from eca.proof.results import TestRun
from eca.proof.runners.output import without_chatter
from eca.tools.proposals import Command
from eca.workspace.copies.files import CannotCopy

_OUTPUT_CHARS = 2000


def run_in_copy(
    command: Command, side: Side, baseline: Baseline, run: RunContext, variables: Mapping[str, str] = {}
) -> TestRun:
    """A run that Ctrl-C or a power cut ended shows nothing, so it is made again."""
    run.emit(Proving(command=command.script, side=side.description))
    while True:
        intent = run.journal.once(
            Intent, lambda: Intent(job=secrets.token_hex(8), command=command.script, in_copy=True)
        )
        record = run.journal.once(CopyRun, lambda: _run(intent, command, side, baseline, run, variables))  # noqa: B023
        run.jobs.discard(intent.job)  # which also ends what it left running
        if record.ending not in ("stopped", "unknown") and (record.command, record.side) == (
            command.script,
            side.description,
        ):
            return as_test_run(record, run.store.blobs)


def _run(
    intent: Intent, command: Command, side: Side, baseline: Baseline, run: RunContext, variables: Mapping[str, str]
) -> CopyRun:
    record, jobs, reports = (
        CopyRun(command=intent.command, side=side.description),
        run.jobs,
        TestReports(intent.job, run),
    )
    try:
        copy, argv = baseline.copy, []
        if not jobs.has_started(intent.job):
            baseline.switch_to(side)
            writable = [jobs.scratch().parent, run.store.home.lock("")]
            prefix, script = baseline.command(intent.command, jobs.environment, writable)
            reporting = reports.command_prefix({**jobs.environment, **copy.variables(jobs.environment)}, run_all=True)
            reporting += (f"{name}={value}" for name, value in variables.items())
            argv = [*prefix, *sandbox_for(run), *reporting, "bash", *command.shell_options, "-c", "--", script]
    except CannotCopy as error:
        return record.model_copy(update={"problem": str(error)})
    exit = jobs.run(intent.job, argv, copy.workspace, command.seconds, show=lambda text: None)
    printed = uncoloured(exit.output)
    record.text, record.full = fit_output(without_chatter(printed), _OUTPUT_CHARS, run)
    record.ending, record.exit_code = exit.ending, exit.code if exit.ending == "exited" else None
    record.tests, record.is_isolated = reports.store(printed, baseline.seen_workspace), copy.is_mounted
    record.problem = one_line(record.text) if printed.startswith("bwrap: ") else ""
    return record
