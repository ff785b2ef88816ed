"""A task that is to redo one commit. The model starts at its parent, and the commit's tests score the result."""

import os
from pathlib import Path
from typing import Annotated

from pathspec import GitIgnoreSpec
from pydantic import BaseModel, Field, PositiveFloat

from eca.config.harness import default_harness
from eca.core.errors import EcaError
from eca.core.git import git
from eca.evaluation.history.checkout import check_out, exclude, fetch, installed, listed
from eca.evaluation.scoring import Score, Scorer, copy_of
from eca.proof.results import TestRun
from eca.workspace.copies.paths import environment_for, repoint, with_path_replaced

Commit = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]
is_test_file = GitIgnoreSpec.from_lines(default_harness().verification.test_files).match_file


class CommitTask(BaseModel, extra="forbid"):
    """The model sees only `task`, and the files of `start`."""

    task: str
    repository: Path
    start: Commit
    solution: Commit
    check: str
    fixed: list[str] = []  # the tests that fail at the start, and must pass; empty if the runner names no tests
    ignored: list[str] = []  # the tests that fail even with the solution
    seconds: PositiveFloat = 120

    def prepare(self, folder: Path, repositories: str = "") -> None:
        check_out(self.repository, self.start, folder)

    def variables(self, folder: Path) -> dict[str, str]:
        """An activated environment of the repository would load its later code, so the folder's own copy is used."""
        moved = environment_for(folder, self.repository, os.environ)
        return {name: value for name, value in moved.items() if not name.startswith("ECA_")}

    def score(self, workspace: Path, scorer: Scorer) -> Score:
        with copy_of(workspace, ".git") as copy:  # the model may have put a program in git's settings
            repoint(copy, workspace, copy, installed(self.repository))
            self.add_hidden_tests(copy)
            ran, output = self.run_check(copy, scorer)
        return Score(self.accepts(ran), ran.exit_code, output)

    def add_hidden_tests(self, folder: Path) -> None:
        """Replace all the folder's test files with those of the solution."""
        fetch(self.repository, self.solution, folder)
        git(folder, "reset", "--quiet", self.solution)
        exclude(installed(self.repository), folder)
        for name in filter(is_test_file, listed(folder, "ls-files", "-z", "--others", "--exclude-standard")):
            if not name.endswith("/"):
                (folder / name).unlink()
        tests = list(filter(is_test_file, listed(folder, "ls-files", "-z")))
        for first in range(0, len(tests), 500):
            if git(folder, "checkout-index", "--force", "--", *tests[first : first + 500]) is None:
                raise EcaError(f"git cannot write the tests of {self.solution[:12]}.")

    def run_check(self, folder: Path, scorer: Scorer) -> tuple[TestRun, str]:
        script = with_path_replaced(self.check, self.repository, folder)
        # Python would take a cached module for current if its source changed within the same second.
        variables = self.variables(folder) | {"PYTHONDONTWRITEBYTECODE": "1"}
        return scorer.run(script, folder, self.seconds, variables, by_test=True)

    def accepts(self, ran: TestRun) -> bool:
        if any(ran.outcome_of(name) != "passed" for name in self.fixed):
            return False
        if not self.ignored:
            return ran.ok
        is_whole = ran.exit_code is not None and not ran.is_partial
        return is_whole and all(each.name in self.ignored for each in ran.failures)
