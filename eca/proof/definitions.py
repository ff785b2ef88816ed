"""Finding a test's source code in the changed test files, to tell whether it was added, kept or rewritten."""

import re
from collections import Counter
from collections.abc import Mapping
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate

from eca.proof.results import TestResult
from eca.proof.source_text import SHARED, TestSource

SOURCE_FILE = re.compile(r".*\.(py|go|rs|[cm]?[jt]sx?)")
_ENDS_EARLY = re.compile(r"(^\s*|[:{)] *)return;?( *\})?$")
_SPACING = re.compile(r"""(?<![\w"'])\s+|\s+(?![\w"'])|,\s*""")
_SIMILAR = 0.8  # a new test that is this much like a deleted one is taken for that one under another name

Versions = tuple[TestSource, TestSource]  # before and after


class Definitions:
    def __init__(self, files: Mapping[str, tuple[str, str]]) -> None:
        """`files` has the text of each changed test file, before and after."""
        self.files = {path: (TestSource(before), TestSource(after)) for path, (before, after) in files.items()}

    @property
    def weakened_files(self) -> list[str]:
        """The files from which a line was removed, or in which one was changed."""
        return [path for path, each in self.files.items() if any(_loses_lines(each, title) for title in each[0].tests)]

    def added_in(self, test: TestResult) -> str:
        """The file in which the test is new, if it is new. A test that was only moved or renamed is not."""
        own, title = self._files_of(test), test.title
        if not title or title in self._dropped:
            return ""
        if old := {path: each for path, each in own.items() if title in each[0].tests}:
            return next((path for path, each in old.items() if _is_in_new_suite(test, each)), "")
        for path, (before, after) in own.items():
            if title in after.tests:
                return "" if self._was_renamed(after.tests[title]) else path
            # A name that is made at run time is not in the source, but a new file can hold only new tests.
            if SOURCE_FILE.fullmatch(test.group) and not (before.tests or self._dropped or self.weakened_files):
                return path
        return ""

    def was_changed(self, test: TestResult) -> bool:
        return any(
            before.lines(test.title) != after.lines(test.title) for before, after in self._files_of(test).values()
        )

    def was_removed(self, test: TestResult) -> bool:
        return any(
            test.title in old.tests and test.title not in new.tests for old, new in self._files_of(test).values()
        )

    def was_moved(self, test: TestResult) -> bool:
        """Whether the test was taken out of its file, and another file now has it line for line."""
        old = (before.tests.get(test.title) for before, _ in self._files_of(test).values())
        new = [after.tests[test.title] for _, after in self.files.values() if test.title in after.tests]
        return self.was_removed(test) and any(lines in new for lines in old)

    def was_weakened(self, test: TestResult) -> bool:
        """Whether lines were removed or changed in the test or, for an old test, in a helper or a data file."""
        if self.added_in(test):
            return False
        own = self._files_of(test)
        is_found = bool(test.title) and any(test.title in before.tests for before, _ in own.values())
        for path, versions in self.files.items():
            titles = versions[0].tests.keys()
            if not SOURCE_FILE.fullmatch(path) or titles <= {SHARED} or (path in own and not is_found):
                # A test whose name is made at run time is not found, and could be any of its file's.
                relevant = set(titles)
            else:
                relevant = {SHARED, test.title} if path in own and test.title in titles else set()
            if any(_loses_lines(versions, title) for title in relevant):
                return True
        return False

    @cached_property
    def _dropped(self) -> dict[str, Counter[str]]:
        """The lines of each test that is no longer in its file."""
        return {
            title: lines
            for before, after in self.files.values()
            for title, lines in before.tests.items()
            if title != SHARED and title not in after.tests
        }

    def _was_renamed(self, lines: Counter[str]) -> bool:
        def words(test: Counter[str]) -> list[str]:
            return re.findall(r"\w+|\S", " ".join(test))

        return any(
            SequenceMatcher(None, words(old), words(lines)).ratio() >= _SIMILAR for old in self._dropped.values()
        )

    def _files_of(self, test: TestResult) -> dict[str, Versions]:
        """The changed files that may define the test."""
        if not SOURCE_FILE.fullmatch(test.group):
            return self.files
        # The runner's paths may start at another folder than the workspace.
        return {
            path: versions
            for path, versions in self.files.items()
            if f"/{path}".endswith(f"/{test.group}") or f"/{test.group}".endswith(f"/{path}")
        }


def _loses_lines(versions: Versions, title: str) -> bool:
    """Whether a line was removed or changed, may no longer be reached, or uses a name that now means something else."""
    before, after = versions
    old, new = before.lines(title), after.lines(title)
    rebound = {name for name, _ in before.imports - after.imports}
    ends_early = title != SHARED and any(map(_ENDS_EARLY.search, new - old))
    is_changed = bool(old - new) and not _is_only_rewrapped(list(old - new), list(new - old))
    return is_changed or ends_early or not rebound.isdisjoint(re.findall(r"(?<![.\w])\w+", " ".join(old)))


def _is_only_rewrapped(lost: list[str], gained: list[str]) -> bool:
    """Whether a formatter has joined or split the lines. A line that was only indented has not been rewrapped."""
    if {line.strip() for line in lost} & {line.strip() for line in gained}:
        return False
    wanted, lines = _SPACING.sub("", "".join(lost)), [_SPACING.sub("", line) for line in gained]
    starts = (number for number, line in enumerate(lines) if wanted.startswith(line))
    return any(wanted in accumulate(lines[start : start + len(wanted)]) for start in starts)


def _is_in_new_suite(test: TestResult, versions: Versions) -> bool:
    """Whether the test is in a new class or `describe`, and only shares its title with an old test."""
    before, after = versions
    suites = {suite for suite, title in after.suites - before.suites if title == test.title}
    is_named = any(re.search(rf"(::|\.|> |^){re.escape(suite)}(::|\.| >)", test.name) for suite in suites if suite)
    return is_named and before.suites <= after.suites and not _loses_lines(versions, test.title)
