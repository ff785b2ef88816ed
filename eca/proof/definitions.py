"""Finding a test's source code in the changed test files, to tell whether it was added, kept or rewritten."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from eca.proof.changed_tests import meaningful_lines
from eca.proof.results import TestResult

_STARTS_A_TEST = re.compile(
    r"""(?:async )?def (test\w*)|func (?:\(.*?\) )?((?:Test|Example|Fuzz)\w*)|(?:pub )?(?:async )?fn (\w+)\(\)"""
    r"""|(?:await )?(?:t\.)?(?:it|test)(?:\.\w+)*\( ?(['"`])((?:\\.|(?!\4).)*)\4"""
)
_SOURCE_FILE = re.compile(r".*\.(py|go|rs|[cm]?[jt]sx?)")
_SHARED = ""  # stands for the lines that belong to no test: helpers, fixtures and tables

Tests = dict[str, Counter[str]]  # the lines of each test of a file, by its title


class Definitions:
    def __init__(self, files: Mapping[str, tuple[str, str]]) -> None:
        """`files` has the text of each changed test file, before and after."""
        self.files = {path: (_split(before), _split(after)) for path, (before, after) in files.items()}

    @property
    def weakened_files(self) -> list[str]:
        """The files from which a line was removed, or in which one was changed."""
        return [
            path
            for path, (before, after) in self.files.items()
            if any(before[key] - after[key] for key in list(before))
        ]

    def added_in(self, test: TestResult) -> str:
        """The file in which the test is new, if it is new. A test that only moved between files is not."""
        if any(test.title in before for before, _ in self._files_of(test).values()) or test.title in self._dropped:
            return ""
        return next(
            (path for path, (_, after) in self._files_of(test).items() if test.title and test.title in after), ""
        )

    def was_changed(self, test: TestResult) -> bool:
        return any(before[test.title] != after[test.title] for before, after in self._copies(test))

    def was_removed(self, test: TestResult) -> bool:
        return any(before[test.title] and not after[test.title] for before, after in self._copies(test))

    def was_weakened(self, test: TestResult) -> bool:
        """Whether lines were removed or changed in the test or, for an old test, in a helper or a data file."""
        if self.added_in(test):
            return False
        own = self._files_of(test)
        for path, (before, after) in self.files.items():
            is_shared = not _SOURCE_FILE.fullmatch(path) or set(before) <= {_SHARED}
            # A test whose name is made at run time is not found, and could be any of its file's.
            is_found = bool(test.title) and test.title in before
            keys = {_SHARED, test.title} if is_found else set(before)
            may_hold = is_found or is_shared or not any(test.title in old for old, _ in own.values())
            if (
                (path in own or is_shared)
                and may_hold
                and any(before.get(key, Counter()) - after.get(key, Counter()) for key in keys)
            ):
                return True
        return False

    @cached_property
    def _dropped(self) -> set[str]:
        return {title for before, after in self.files.values() for title in before if title not in after}

    def _copies(self, test: TestResult) -> Iterator[tuple[Tests, Tests]]:
        for before, after in self._files_of(test).values():
            yield defaultdict(Counter, before), defaultdict(Counter, after)

    def _files_of(self, test: TestResult) -> dict[str, tuple[Tests, Tests]]:
        """The changed files that may define the test."""
        if not _SOURCE_FILE.fullmatch(test.group):
            return self.files
        # The runner's paths may start at another folder than the workspace.
        return {
            path: tests
            for path, tests in self.files.items()
            if f"/{path}".endswith(f"/{test.group}") or f"/{test.group}".endswith(f"/{path}")
        }


def _split(text: str) -> Tests:
    """Group a file's lines by test. A test starts at its decorators, and ends where the indentation comes back."""
    tests: Tests = defaultdict(Counter)
    title, depth, decorators = _SHARED, 0, Counter[str]()
    for indent, line in meaningful_lines(text):
        is_outside = indent <= depth and not line.startswith((")", "]", "}"))
        if title and is_outside:
            title = _SHARED
        if not title and (start := _STARTS_A_TEST.match(line)):
            title, depth = re.sub(r"\\(.)", r"\1", start[1] or start[2] or start[3] or start[5]), indent
            tests[title] += decorators
            decorators = Counter()
        if not title and line.startswith(("@", "#[")):
            depth = indent
        if not title and (line.startswith(("@", "#[")) or (decorators and not is_outside)):
            decorators[line] += 1
        else:
            tests[title] += decorators + Counter([line])
            decorators = Counter()
    return dict(tests)
