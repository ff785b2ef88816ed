"""Finds the commits whose tests fail before them and pass after them, and writes a task for each."""

import re
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import yaml

from eca.config.harness import default_harness
from eca.core.errors import UsageError
from eca.core.files import replace_file
from eca.core.git import git, git_path
from eca.core.text import head_and_tail, one_line
from eca.evaluation.history.checkout import check_out, listed
from eca.evaluation.history.description import CommitText
from eca.evaluation.history.task import CommitTask, is_test_file
from eca.evaluation.scoring import Scorer
from eca.proof.results import TestResult, TestRun

MAX_COMMITS = 5000
MAX_ADDED_LINES = 300
MAX_FAILURES_IN_A_ROW = 25
_MAX_NAMED_TESTS = 500
_CHANGELOG = re.compile(r"(.*/)?(changes|changelog|news|history|releases?)\b.*", re.IGNORECASE)
_NOT_CODE = re.compile(r".*\.(md|rst|txt|adoc|lock|sum)|(.*/)?(docs?/.*|\..*|.*-lock\.\w+)", re.IGNORECASE)
_ADDED_LINE = re.compile(r"^\+(?!\+\+ )(.*)", re.MULTILINE)


class Tried(NamedTuple):
    commit: str
    subject: str
    problem: str = ""  # why it gives no task
    output: str = ""


class _Unusable(Exception):
    def __init__(self, problem: str, output: str = "") -> None:
        self.problem, self.output = problem, output


@dataclass(frozen=True)
class SuiteMaker:
    repository: Path
    check: str
    folder: Path
    scorer: Scorer

    def make(self, count: int) -> Iterator[Tried]:
        """Try commits, newest first, until the folder has `count` tasks. Tasks that it has already are kept."""
        if git_path(self.repository, "--show-toplevel") != self.repository:
            raise UsageError(f"{self.repository} is not the root of a git checkout. Name that folder.")
        if not self.check.strip():
            raise UsageError("--tests is empty. Give the command that runs the project's tests.")
        failures = 0
        for commit, parent, subject in self._commits():
            if len(self.files()) >= count or failures == MAX_FAILURES_IN_A_ROW:
                return
            if (file := self.folder / f"{commit[:10]}.yaml").exists() or not (text := self._text(commit, parent)):
                continue
            try:
                task = self._tested(
                    CommitTask(task=text, repository=self.repository, start=parent, solution=commit, check=self.check)
                )
            except _Unusable as unusable:
                failures += 1
                yield Tried(commit, subject, unusable.problem, head_and_tail(unusable.output, 2000))
            else:
                failures = 0
                self.folder.mkdir(parents=True, exist_ok=True)
                replace_file(file, _as_yaml(task), 0o644)
                yield Tried(commit, subject)

    def files(self) -> list[Path]:
        return sorted(self.folder.glob("*.yaml"))

    def _commits(self) -> Iterator[tuple[str, str, str]]:
        log = git(self.repository, "log", "--no-merges", "--no-show-signature", f"-{MAX_COMMITS}", "--format=%H %P %s")
        for commit, parent, subject in re.findall(r"^(\w+) (\w+) (.*)", log or "", re.MULTILINE):
            if not subject.startswith("Revert"):
                yield commit, parent, one_line(subject, 70)

    def _text(self, commit: str, parent: str) -> str:
        """The task's text, or "" unless the commit changes both tests and a little code."""
        names = listed(self.repository, "diff-tree", "-r", "-z", "--name-only", parent, commit)
        tests = list(filter(is_test_file, names))
        code = [name for name in names if name not in tests and not _NOT_CODE.fullmatch(name)]
        if not (tests and code) or len(names) > MAX_ADDED_LINES:
            return ""

        def added(paths: list[str]) -> str:
            patch = git(self.repository, "--literal-pathspecs", "diff-tree", "-p", parent, commit, "--", *paths)
            return "\n".join(_ADDED_LINE.findall(patch or "")) if paths else ""

        if (added_code := added(code)).count("\n") >= MAX_ADDED_LINES:
            return ""
        return CommitText(
            message=git(self.repository, "log", "-1", "--no-show-signature", "--format=%B", commit) or "",
            changelog=added([name for name in names if _CHANGELOG.fullmatch(name) and name not in (*code, *tests)]),
            added_code=added_code,
            old_code="\n".join(git(self.repository, "cat-file", "blob", f"{parent}:{name}") or "" for name in code),
            added_tests=added(tests),
        ).task()

    def _tested(self, task: CommitTask) -> CommitTask:
        """Run the commit's tests after it, before it, and after it again, to leave out those that fail by chance."""
        task.seconds, began = default_harness().verification.check_seconds, time.monotonic()
        after, output = self._run(task, task.solution)
        if after.exit_code == 127 and not self.files():
            raise UsageError(f"--tests names a program that is not found. {one_line(output, 300)}")
        task.seconds = round(120 + 10 * (time.monotonic() - began), -1)
        if after.exit_code is None or not (after.ok or (after.passed and after.failures and not after.is_partial)):
            raise _Unusable("its tests do not pass with it", output)
        before, _ = self._run(task, task.start)
        fixed = [each.name for each in after.passed if _fails_in(before, each)]
        if before.ok or before.exit_code is None or (after.tests and not fixed):
            raise _Unusable("no test fails without it")
        again, output = self._run(task, task.solution)
        task.ignored = sorted({each.name for each in (*after.failures, *again.failures)})
        task.fixed = [name for name in fixed if name not in task.ignored][:_MAX_NAMED_TESTS]
        if not task.accepts(again) or task.accepts(before) or len(task.ignored) > _MAX_NAMED_TESTS:
            raise _Unusable("too many of its tests fail with it, or fail by chance", output)
        return task

    def _run(self, task: CommitTask, commit: str) -> tuple[TestRun, str]:
        with tempfile.TemporaryDirectory() as scratch:
            check_out(self.repository, commit, folder := Path(scratch).resolve())
            task.add_hidden_tests(folder)
            return task.run_check(folder, self.scorer)


def _fails_in(ran: TestRun, test: TestResult) -> bool:
    return ran.outcome_of(test.name) == "failed" or ran.cannot_load(test) or not (ran.tests or ran.ok)


def _as_yaml(task: CommitTask) -> bytes:
    class Dumper(yaml.SafeDumper):
        def represent_str(self, data: str) -> yaml.ScalarNode:
            return self.represent_scalar("tag:yaml.org,2002:str", data, style="|" if "\n" in data else None)

    Dumper.add_representer(str, Dumper.represent_str)
    values = task.model_dump(mode="json", exclude_defaults=True)
    return yaml.dump(values, Dumper=Dumper, sort_keys=False, allow_unicode=True, width=120).encode()
