"""What one run of a test command showed."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

TestOutcome = Literal["passed", "failed", "skipped", "unloadable"]


class TestResult(NamedTuple):
    """One test, or with the outcome `unloadable` a file or package whose tests could not be loaded."""

    name: str  # as its runner names it
    outcome: TestOutcome
    title: str = ""  # the name or the text with which its source code defines it
    group: str = ""  # the file, module or package that is loaded as a whole; empty if that is not known
    times_failed: int = 0  # tests that share a name count as one, and this tells how many of them failed

    @property
    def is_failure(self) -> bool:
        return self.outcome in ("failed", "unloadable")

    @property
    def own_name(self) -> str:
        """The name without its file or class."""
        return self.name[self.name.rfind(self.title) :] if self.title and self.title in self.name else self.name

    @property
    def family(self) -> str:
        """The name without its parameters, which may differ from run to run."""
        return re.sub(r"\[.*\]$", "", self.name)


@dataclass(frozen=True)
class TestRun:
    command: str
    exit_code: int | None  # None if it did not exit by itself
    tests: dict[str, TestResult] = field(default_factory=dict)  # by name; empty for a runner that eca does not know
    problem: str = ""  # why the run shows nothing, as in "it timed out"
    is_isolated: bool = True  # False if it ran in a copy that was not mounted, and so may have used the original
    is_partial: bool = False  # it stopped at a failure, or some of its results are missing

    @property
    def ok(self) -> bool:
        return self.exit_code == 0

    @property
    def passed(self) -> list[TestResult]:
        return [test for test in self.tests.values() if test.outcome == "passed"]

    @property
    def failures(self) -> list[TestResult]:
        return [test for test in self.tests.values() if test.is_failure]

    @property
    def has_failure(self) -> bool:
        return not self.ok or bool(self.failures)

    def outcome_of(self, name: str) -> TestOutcome | None:
        return self.tests[name].outcome if name in self.tests else None

    def cannot_load(self, test: TestResult, file: str = "") -> bool:
        """Whether the test is missing because its group, or the file that defines it, could not be loaded."""
        groups = (each.group for each in self.tests.values() if each.outcome == "unloadable")
        return test.name not in self.tests and any(
            each in ("", test.group) or (file and f"/{each}".endswith(f"/{file}")) for each in groups
        )
