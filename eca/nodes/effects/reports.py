"""Collecting each test's result from a command that a job runs."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from eca.checkpoints.blobs import Blobs
from eca.core.records import CommandEnding, CopyRun, TestEvidence
from eca.nodes.context import RunContext
from eca.proof import runners
from eca.proof.results import TestResult, TestRun

_PROBLEMS: dict[CommandEnding | None, str] = {
    "timeout": "it timed out",
    "stopped": "it was stopped",
    "unknown": "its outcome is unknown",
}


@dataclass(frozen=True)
class TestReports:
    """The folder for one job's reports. It is in the thread's scratch folder, which the sandbox shows as /tmp."""

    job: str
    run: RunContext

    @property
    def _folder(self) -> Path:
        return self.run.jobs.scratch() / f"eca-tests-{self.job}"

    def command_prefix(self, environment: Mapping[str, str], *, run_all: bool) -> list[str]:
        seen_as = Path("/tmp", self._folder.name) if self.run.options.sandbox else self._folder
        variables = runners.prepare(self._folder, seen_as, environment, run_all=run_all)
        return ["env", *(f"{name}={value}" for name, value in variables.items())]

    def store(self, printed: str, root: Path) -> str | None:
        """Store the results, if there are any, and return their digest."""
        results = runners.collect(self._folder, printed, root)
        return self.run.store.blobs.put(self.run.settings.redact(json.dumps(results)).encode()) if results else None


def stored_results(digest: str | None, blobs: Blobs) -> dict[str, TestResult]:
    return runners.by_name(TestResult(*row) for row in json.loads(blobs.get(digest))) if digest else {}


def as_test_run(record: TestEvidence | CopyRun, blobs: Blobs) -> TestRun:
    problem, tests = _PROBLEMS.get(record.ending, ""), stored_results(record.tests, blobs)
    if isinstance(record, CopyRun):
        return TestRun(record.command, record.exit_code, tests, record.problem or problem, record.is_isolated)
    is_partial = runners.is_partial(record.command, blobs.output(record), tests)
    return TestRun(record.command, record.exit_code, tests, problem, is_partial=is_partial)
