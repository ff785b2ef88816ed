"""Proving the changes in a git checkout, with no model and no thread."""

import os
import secrets
import stat
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from eca.config.harness import default_harness
from eca.config.settings import Settings
from eca.core.errors import UsageError
from eca.core.files import is_behind_link
from eca.core.git import git, git_bytes
from eca.core.home import Home
from eca.core.ignore import ALWAYS_IGNORED
from eca.core.records import Proof
from eca.core.text import head_and_tail, one_line, uncoloured
from eca.processes.environment import command_environment
from eca.processes.jobs import Jobs
from eca.proof import runners
from eca.proof.baseline import Baseline, has_new_build_output
from eca.proof.changes import ChangeSet, Content, Edit, Side
from eca.proof.comparison import Comparison
from eca.proof.levels import make_proof
from eca.proof.results import TestRun
from eca.proof.runners.output import without_chatter
from eca.workspace.copies.files import CannotCopy
from eca.workspace.copies.paths import environment_for

MAX_CHANGED_BYTES = 500 * 2**20


def prove(workspace: Path, since: str, settings: Settings, home: Home, notify: Callable[[str], None]) -> Proof:
    """Compare the checkout with the commit `since`. `notify` is told of each run, and of a failure's output."""
    if not settings.verify:
        raise UsageError("Name the check with --verify, or set `verify` in the settings.")
    rules, commit = default_harness().verification, _commit(workspace, since)
    if not (edits := _edits(workspace, commit)):
        return Proof(level="none", reason=f"Nothing differs from {since}.")
    home.create()
    changes, environment = ChangeSet(edits, rules, settings.verify), command_environment(settings.secret)
    baseline = Baseline(home, workspace, f"prove-{secrets.token_hex(4)}", "", changes)
    committed_at = int(git(workspace, "show", "--no-patch", "--no-show-signature", "--format=%ct", commit) or 0) * 10**9
    with tempfile.TemporaryDirectory() as scratch, closing(Jobs(Path(scratch, "jobs"), environment)) as jobs:
        runs = _Runs(jobs, baseline, rules.check_seconds, lambda text: notify(settings.redact(text)))
        try:
            check = runs.in_workspace(settings.verify, run_all=False)
            if not check.ok:
                return Proof(level="none", reason=f"`{check.command}` does not pass.")
            wider = check if settings.tests == settings.verify else settings.tests and runs.in_workspace(settings.tests)
            comparison = Comparison(changes, runs.in_copy, lambda: has_new_build_output(workspace, committed_at))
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
        self.notify(f"Running `{one_line(script)}` in a copy, {side}.")
        baseline, environment = self.baseline, self.jobs.environment
        try:
            baseline.switch_to(side)
        except CannotCopy as error:
            return TestRun(script, None, problem=str(error))
        copy, (prefix, moved_script) = baseline.copy, baseline.command(script, environment, [self.jobs.scratch()])
        moved = {} if copy.is_mounted else environment_for(copy.root, copy.original, environment)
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
            return TestRun(script, exit.code, tests), printed
        return TestRun(script, None, tests, "it timed out" if exit.ending == "timeout" else "it was stopped"), printed


def _commit(workspace: Path, since: str) -> str:
    """The commit at which HEAD left `since`, so that the other branch's later commits are not taken for changes."""
    if git(workspace, "rev-parse", "--git-dir") is None:
        raise UsageError(f"{workspace} is not in a git checkout. `eca prove` compares files with a commit.")
    if not (commit := git(workspace, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{since}^{{commit}}")):
        raise UsageError(
            f"There is no commit {since!r}. Name another with --since; a shallow clone must first fetch it."
        )
    return (git(workspace, "merge-base", commit.strip(), "HEAD") or commit).strip()


def _edits(workspace: Path, commit: str) -> list[Edit]:
    """All that differs from the commit inside the workspace, untracked files included."""
    raw = git_bytes(workspace, "diff", "--raw", "-z", "--no-renames", "--no-abbrev", "--relative", commit, "--", ".")
    fields = os.fsdecode(raw or b"").split("\0")
    old = {path: header[1:].split() for header, path in zip(fields[::2], fields[1::2], strict=False)}
    untracked = os.fsdecode(git_bytes(workspace, "ls-files", "-z", "--others", "--exclude-standard") or b"").split("\0")
    paths = sorted(name for name in {*old, *untracked[:-1]} if not _is_cache(name))
    if sum(each.stat().st_size for name in paths if (each := workspace / name).is_file()) > MAX_CHANGED_BYTES:
        raise UsageError(
            f"The changed files are over {MAX_CHANGED_BYTES // 2**20} MB. Have git ignore those that are built."
        )
    edits = (Edit(path, _committed(workspace, path, old.get(path)), _present(workspace / path)) for path in paths)
    return [edit for edit in edits if edit.before != edit.after]


def _is_cache(name: str) -> bool:
    return any(f"{part}/" in ALWAYS_IGNORED for part in name.split("/")[:-1])


def _committed(workspace: Path, path: str, header: list[str] | None) -> Content | None:
    """A file's content in the commit. `header` is its line of `git diff --raw`."""
    mode = int(header[0], 8) if header else 0
    if not (header and (stat.S_ISREG(mode) or stat.S_ISLNK(mode))):
        return None
    return Content(git_bytes(workspace, "cat-file", "blob", header[2]) or b"", _git_mode(mode), stat.S_ISLNK(mode))


def _present(path: Path) -> Content | None:
    if is_behind_link(path):
        return None
    if path.is_symlink():
        return Content(os.fsencode(path.readlink()), is_link=True)
    return Content(path.read_bytes(), _git_mode(path.stat().st_mode)) if path.is_file() else None


def _git_mode(mode: int) -> int:
    return 0o755 if mode & stat.S_IXUSR else 0o644
