"""Runs a task's hidden tests on a copy of the workspace, so that no thread can see them."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from eca.core.home import Home
from eca.core.text import uncoloured
from eca.processes.environment import command_environment
from eca.processes.jobs import Jobs
from eca.processes.sandbox import sandbox_prefix
from eca.proof import runners
from eca.proof.results import TestRun
from eca.workspace.copies.files import copy_except


class Score(NamedTuple):
    passed: bool
    exit_code: int | None
    output: str


@contextmanager
def copy_of(workspace: Path, *left_out: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        (copy := Path(scratch, "work").resolve()).mkdir()
        copy_except(workspace, copy, [workspace / name for name in left_out])
        yield copy


@dataclass(frozen=True)
class Scorer:
    home: Home
    secret: str
    sandbox: bool = False

    def run(
        self, script: str, folder: Path, seconds: float, variables: Mapping[str, str] = {}, *, by_test: bool = False
    ) -> tuple[TestRun, str]:
        """Run a command, and return its result and its output. With `by_test`, each test's result is collected."""
        environment = {**command_environment(self.secret), **variables}
        with tempfile.TemporaryDirectory() as scratch, closing(Jobs(Path(scratch), environment)) as jobs:
            reports = jobs.scratch() / "reports"
            seen_as = Path("/tmp", reports.name) if self.sandbox else reports
            added = runners.prepare(reports, seen_as, environment, run_all=True) if by_test else {}
            confinement = sandbox_prefix(folder, self.home.path, jobs.scratch()) if self.sandbox else []
            argv = [*confinement, "env", *map("=".join, added.items()), "bash", "-c", "--", script]
            try:
                exit = jobs.run("check", argv, folder, seconds)
            finally:
                jobs.stop_all()
            output = uncoloured(exit.output)
            tests = runners.by_name(runners.collect(reports, output, folder)) if by_test else {}
        code = exit.code if exit.ending == "exited" else None
        return TestRun(script, code, tests, is_partial=runners.is_partial(script, output, tests)), output
