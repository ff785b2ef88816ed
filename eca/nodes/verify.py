"""The `verify` node: run the check. eca runs the command itself, so that it never relies on the model's word."""

from eca.core.branch import Branch
from eca.core.events import CheckEnded, CheckStarted, Notice
from eca.core.files import file_names
from eca.core.records import Check, Result
from eca.core.state import State
from eca.core.text import join_names, one_line
from eca.memory.checks import hides_failure, only_prints
from eca.nodes.context import Report, RunContext
from eca.nodes.effects.commands import run_command
from eca.nodes.effects.outputs import apply_to_state
from eca.tools.proposals import Command
from eca.workspace.ignored import ROUTINE_FILES

MAX_RUNS = 3  # a check that passes is run again if files changed meanwhile, up to this many runs in all


def verify(state: State, run: RunContext) -> Report:
    # Models often append `| tail`, which hides a failure unless pipefail is set. The user's check runs as written.
    options = () if run.options.verify else ("-o", "pipefail")
    command = Command(run.options.verify or state.task.check, run.harness.verification.check_seconds, options)
    run.emit(CheckStarted(command=command.script))
    blank = Check(text="", void="" if run.options.verify else _why_void(command.script, state, run))
    for _ in range(MAX_RUNS):
        check = _run_to_completion(command, blank, state, run)
        if not (check.ok and check.outdated_by) or check.void:
            break
        run.emit(Notice(text=f"{join_names(check.outdated_by)} changed while the check ran."))
    state.task.checked = check.id
    run.emit(CheckEnded(command=check.command, ref=check.ref, ok=check.ok, exit_code=check.exit_code, text=check.text))
    return Report(f"`{one_line(check.command)}` {'passed' if check.ok else 'failed'}: {check.outcome}")


def _run_to_completion(command: Command, blank: Check, state: State, run: RunContext) -> Check:
    while True:
        check = run_command(command, blank, state, run, amend=lambda check: _with_outdated_by(check, run.journal))
        apply_to_state(check, state, run)
        # A check that Ctrl-C stopped proves nothing, so run it again unless the user has given new directions.
        # Also run again if the result is of an older check command, which was started before a kill.
        if check.command == command.script and (check.ending != "stopped" or state.task.calls_cancelled):
            return check


def _with_outdated_by(check: Check, branch: Branch) -> Check:
    """Return the check with `outdated_by` set to the files that changed while it ran, apart from its own output.

    A file counts as the check's own output if an earlier check also changed it and no file tool ever has.
    """
    check_outputs = {each.path for earlier in branch.latest(Check) for each in earlier.changes}
    check_outputs -= {each.path for result in branch.latest(Result) if not result.command for each in result.changes}
    names = [
        name for name in file_names(check.changes) if name not in check_outputs and not ROUTINE_FILES.match_file(name)
    ]
    return check.model_copy(update={"outdated_by": names})


def _why_void(script: str, state: State, run: RunContext) -> str:
    """Say why a command proves nothing as a check, or return an empty string if it is a valid check."""
    if run.permissions(state).for_command(script).reads_only or only_prints(script):
        return "it only reads or prints, and runs none of the work"
    return "it exits with 0 even if the tests in it fail" if hides_failure(script, pipefail=True) else ""
