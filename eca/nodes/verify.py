"""The `verify` node: run the check. eca runs the command itself, so that it never relies on the model's word."""

from eca.core.events import CheckEnded, CheckStarted, Notice
from eca.core.records import Check
from eca.core.state import State
from eca.core.text import join_names, one_line
from eca.memory.checks import hides_failure, only_prints
from eca.nodes.context import Report, RunContext
from eca.nodes.effects.commands import run_to_completion
from eca.tools.proposals import Command

MAX_RUNS = 3  # a check that passes is run again if files changed meanwhile, up to this many runs in all


def verify(state: State, run: RunContext) -> Report:
    script, is_pinned = run.options.verify or state.task.check, bool(run.options.verify)
    command = Command.for_check(script, run.harness.verification.check_seconds, is_pinned=is_pinned)
    run.emit(CheckStarted(command=command.script))
    blank = Check(text="", void="" if run.options.verify else _why_void(command.script, state, run))
    for _ in range(MAX_RUNS):
        check = run_to_completion(command, blank, state, run)
        if not (check.ok and check.outdated_by) or check.void:
            break
        run.emit(Notice(text=f"{join_names(check.outdated_by)} changed while the check ran."))
    state.task.checked, state.task.check_failed = check.id, not (check.ok or check.void)
    run.emit(
        CheckEnded(
            command=check.command,
            ref=check.ref,
            ok=check.ok,
            exit_code=check.exit_code,
            text=check.text,
            as_expected=run.options.expects_failure and check.has_failed,
        )
    )
    return Report(f"`{one_line(check.command)}` {'passed' if check.ok else 'failed'}: {check.outcome}")


def _why_void(script: str, state: State, run: RunContext) -> str:
    """Say why a command proves nothing as a check, or return an empty string if it is a valid check."""
    if run.permissions(state).for_command(script).reads_only or only_prints(script):
        return "it only reads or prints, and runs none of the work"
    return "it exits with 0 even if the tests in it fail" if hides_failure(script, pipefail=True) else ""
