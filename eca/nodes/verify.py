"""Run the check. The harness does this itself, so that the model's word is never the evidence."""

from eca.core.events import CheckEnded, CheckStarted
from eca.core.records import Check
from eca.core.state import State
from eca.core.text import one_line
from eca.memory.checks import hides_failure
from eca.nodes.parts.commands import run_command
from eca.nodes.parts.outputs import absorb
from eca.nodes.run import Report, Run
from eca.tools.proposals import Command


def verify(state: State, run: Run) -> Report:
    # Models habitually add `| tail`, which would pass whatever the tests did. The user's check runs as they wrote it.
    options = () if run.options.verify else ("-o", "pipefail")
    command = Command(run.options.verify or state.task.check, run.harness.verification.check_seconds, options)
    run.emit(CheckStarted(command=command.script))
    blank = Check(text="", void="" if run.options.verify else _why_void(command.script, state, run))
    check = run_command(command, blank, state, run)
    # One stopped by Ctrl-C says nothing about the work, and is run again unless the user has changed course.
    # One begun before a kill may no longer be the check.
    while (check.ending == "stopped" and not state.task.withdrawn) or check.command != command.script:
        absorb(check, state, run)
        check = run_command(command, blank, state, run)
    absorb(check, state, run)
    state.task.checked = check.id
    run.emit(CheckEnded(command=check.command, ref=check.ref, ok=check.ok, exit_code=check.exit_code, text=check.text))
    return Report(f"`{one_line(check.command)}` {'passed' if check.ok else 'failed'}: {check.outcome}")


def _why_void(script: str, state: State, run: Run) -> str:
    if run.permissions(state).for_command(script).reads_only:
        return "it only reads or prints, and runs none of the work"
    return "it exits with 0 even if the tests in it fail" if hides_failure(script, pipefail=True) else ""
