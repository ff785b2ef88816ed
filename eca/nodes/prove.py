"""The `prove` node: run the wider tests, and compare them and the check with a copy that lacks the task's changes."""

from contextlib import closing

from eca.core.events import CheckEnded, CheckStarted
from eca.core.files import earliest_ctime
from eca.core.records import BuildOutput, Check, ProofResult, Request, WiderTests
from eca.core.state import State
from eca.core.text import one_line
from eca.memory.checks import runs_tests
from eca.nodes.context import Report, RunContext
from eca.nodes.effects.commands import run_to_completion
from eca.nodes.effects.copy_runs import run_in_copy
from eca.nodes.effects.reports import as_test_run
from eca.nodes.screening.check_warnings import tests_ran
from eca.nodes.screening.task_changes import task_changes
from eca.nodes.verify import verify
from eca.proof.baseline import Baseline, has_new_build_output
from eca.proof.changes import Side
from eca.proof.comparison import Comparison
from eca.proof.levels import make_proof
from eca.proof.results import TestRun
from eca.tools.proposals import Command


def prove(state: State, run: RunContext) -> Report:
    task, blobs = state.task, run.store.blobs
    check = _passing_check(state, run)
    wider = _run_wider_tests(check, state, run)
    if check and wider and wider.outdated_by:  # the check must pass after the last change
        verify(state, run)
        check = _passing_check(state, run)

    changes = task_changes(run.journal, task.request, check.command if check else "", run.harness.verification, blobs)
    check_run, wider_run = (as_test_run(each, blobs) if each else None for each in (check, wider))
    changes = changes.knowing(check_run, wider_run)
    baseline = Baseline(run.store.home, run.workspace, run.thread.id, str(state.head), changes, run.copy)

    def in_copy(side: Side, command: str) -> TestRun:
        original = check if check and command == check.command else wider
        assert original
        is_pinned = bool(run.options.verify if original is check else run.options.tests)
        # A bug may be an endless loop, and the check's own limit is far too long to wait for that.
        seconds = min(run.harness.verification.check_seconds, 300 + 5 * original.seconds)
        return run_in_copy(Command.for_check(command, seconds, is_pinned=is_pinned), side, baseline, run)

    def build_output_changed() -> bool:
        since = earliest_ctime(run.journal.get(task.request, Request).at)
        return run.journal.once(
            BuildOutput, lambda: BuildOutput(changed=has_new_build_output(run.workspace, since, run.copy))
        ).changed

    comparison = None if task.proof == "off" else Comparison(changes, in_copy, build_output_changed)
    with closing(baseline):
        result = make_proof(comparison, check_run, wider_run, is_pinned=bool(run.options.verify))
    if check and not result.check_counts and not check.tests:
        result.is_runner_unknown = runs_tests(check.command) or tests_ran(blobs.output(check))
    result.check, result.wider = check.command if check else "", wider.id if wider else None

    def conclude() -> ProofResult:
        baseline.remove()
        return result

    recorded = run.journal.once(ProofResult, conclude)
    task.proved = recorded.id
    return Report(f"{recorded.proof.level}: {one_line(recorded.proof.reason, 200)}")


def _passing_check(state: State, run: RunContext) -> Check | None:
    check = run.journal.get(state.task.checked, Check) if state.task.checked else None
    return check if check and check.ok and not (check.void or check.outdated_by) else None


def _run_wider_tests(check: Check | None, state: State, run: RunContext) -> Check | WiderTests | None:
    script = state.task.tests
    if not script or (check and check.command == script):
        return check if script else None
    run.emit(CheckStarted(command=script, wider=True))
    command = Command.for_check(script, run.harness.verification.check_seconds, is_pinned=bool(run.options.tests))
    ran = run_to_completion(command, WiderTests(text=""), state, run)
    run.emit(CheckEnded(command=script, ref=ran.ref, ok=ran.ok, exit_code=ran.exit_code, text=ran.text, wider=True))
    return ran
