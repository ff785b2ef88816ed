"""Proving the changes in a git checkout, with no model and no thread."""

import secrets
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from eca.config.harness import default_harness
from eca.config.settings import Settings
from eca.core.errors import UsageError
from eca.core.git import git
from eca.core.home import Home
from eca.core.records import Proof
from eca.core.text import head_and_tail, one_line, uncoloured
from eca.processes.environment import command_environment
from eca.processes.jobs import Jobs
from eca.proof import runners
from eca.proof.baseline import Baseline, has_new_build_output
from eca.proof.changes import ChangeSet, Side
from eca.proof.comparison import Comparison
from eca.proof.git_changes import base_commit, edits_since
from eca.proof.levels import make_proof
from eca.proof.results import TestRun
from eca.proof.runners.output import without_chatter
from eca.workspace.copies.files import CannotCopy


def prove(workspace: Path, since: str, settings: Settings, home: Home, notify: Callable[[str], None]) -> Proof:
    """Compare the checkout with the commit `since`. `notify` is told of each run, and of a failure's output."""
    if not settings.verify:
        raise UsageError("Name the check with --verify, or set `verify` in the settings.")
    rules, commit = default_harness().verification, base_commit(workspace, since)
    edits, problem = edits_since(commit, workspace)
    if not (edits or problem):
        return Proof(level="none", reason=f"Nothing differs from {since}.")
    home.create()
    changes, environment = ChangeSet(edits, rules, settings.verify, problem), command_environment(settings.secret)
    baseline = Baseline(home, workspace, f"prove-{secrets.token_hex(4)}", "", changes)
    committed_at = int(git(workspace, "show", "--no-patch", "--no-show-signature", "--format=%ct", commit) or 0) * 10**9
    with tempfile.TemporaryDirectory() as scratch, closing(Jobs(Path(scratch, "jobs"), environment)) as jobs:
        runs = _Runs(jobs, baseline, rules.check_seconds, lambda text: notify(settings.redact(text)))
        try:
            check = runs.in_workspace(settings.verify, run_all=False)
            if not check.ok:
                return Proof(level="none", reason=f"`{check.command}` does not pass.")
            wider = check if settings.tests == settings.verify else settings.tests and runs.in_workspace(settings.tests)
            comparison = Comparison(
                changes.knowing(check, wider or None),
                runs.in_copy,
                lambda: has_new_build_output(workspace, committed_at),
            )
            return make_proof(comparison, check, wider or None, is_pinned=True).proof
        finally:
            jobs.clear()
            baseline.remove()


@dataclass
class _Runs:
    jobs: Jobs
    baseline: Baseline
    max_seconds: float
    notify: Callable[[str], None]
    _longest: float = 0

    def in_workspace(self, script: str, *, run_all: bool = True) -> TestRun:
        self.notify(f"Running `{one_line(script)}`.")
        workspace, began = self.baseline.workspace, time.monotonic()
        result, printed = self._run([], script, workspace, workspace, {}, self.max_seconds, run_all=run_all)
        self._longest = max(self._longest, time.monotonic() - began)
        if not result.ok:
            self.notify(head_and_tail(without_chatter(printed), 4000).rstrip())
        return result

    def in_copy(self, side: Side, script: str) -> TestRun:
        self.notify(f"Running `{one_line(script)}` in a copy, {side.description}.")
        baseline, environment = self.baseline, self.jobs.environment
        try:
            baseline.switch_to(side)
        except CannotCopy as error:
            return TestRun(script, None, problem=str(error))
        copy, (prefix, moved_script) = baseline.copy, baseline.command(script, environment, [self.jobs.scratch()])
        moved = copy.variables(environment)
        seconds = min(self.max_seconds, 300 + 5 * self._longest)
        ran, printed = self._run(prefix, moved_script, copy.workspace, baseline.seen_workspace, moved, seconds)
        problem = one_line(printed) if printed.startswith("bwrap: ") else ran.problem
        return TestRun(script, ran.exit_code, ran.tests, problem, copy.is_mounted)

    def _run(
        self,
        prefix: Sequence[str],
        script: str,
        cwd: Path,
        seen_as: Path,
        moved: dict[str, str],
        seconds: float,
        *,
        run_all: bool = True,
    ) -> tuple[TestRun, str]:
        reports = self.jobs.scratch() / (job := secrets.token_hex(8))
        variables = runners.prepare(reports, reports, {**self.jobs.environment, **moved}, run_all=run_all)
        argv = [*prefix, "env", *(f"{name}={value}" for name, value in variables.items()), "bash", "-c", "--", script]
        exit = self.jobs.run(job, argv, cwd, seconds, show=lambda text: None)
        self.jobs.discard(job)
        printed = uncoloured(exit.output)
        tests = runners.by_name(runners.collect(reports, printed, seen_as))
        if exit.ending == "exited":
            return TestRun(script, exit.code, tests, is_partial=runners.is_partial(script, printed, tests)), printed
        return TestRun(script, None, tests, "it timed out" if exit.ending == "timeout" else "it was stopped"), printed
