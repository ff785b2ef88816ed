"""The changes that are to be proved, and the states of the files that the proof runs the tests on."""

import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from eca.config.harness import VerificationGene
from eca.core.text import join_names
from eca.proof.changed_tests import INLINE_TESTS, changes_dependencies, changes_test_settings
from eca.proof.definitions import SOURCE_FILE, Definitions
from eca.proof.results import TestRun
from eca.proof.source_text import TestSource

_SCRIPT_NAME = re.compile(r".*\.sh|(.*[^a-z])?(checks?|tests?|verify|ci)([^a-z].*)?|(makefile|justfile|.*\.mk)", re.I)
_UNLOADABLE = b")( eca made this file unloadable, to see whether the check uses this copy\n"


class Content(NamedTuple):
    data: bytes  # for a link, its target
    mode: int = 0o644
    is_link: bool = False


class Edit(NamedTuple):
    """A path of the workspace, without the changes and with them. None means that nothing is there."""

    path: str
    before: Content | None
    after: Content | None

    @property
    def texts(self) -> tuple[str, str]:
        before, after = (each.data.decode(errors="replace") if each else "" for each in (self.before, self.after))
        return before, after


class Side(NamedTuple):
    """A state of the files: what each changed path holds."""

    description: str  # it is shown to the user
    files: Mapping[str, Content | None]


@dataclass(frozen=True)
class ChangeSet:
    edits: Sequence[Edit]
    rules: VerificationGene
    check: str = ""
    problem: str = ""  # why the changes cannot be taken out
    titles: Collection[str] = ()  # of the tests that ran. A file that defines one of them is a test file

    def knowing(self, *runs: TestRun | None) -> "ChangeSet":
        """The same changes, with the titles of the tests in these runs."""
        return replace(self, titles={test.title for run in runs if run for test in run.tests.values()})

    @property
    def with_change(self) -> Side:
        return Side("with the change", {edit.path: edit.after for edit in self.edits})

    @property
    def without_change(self) -> Side:
        """The old code with the new tests."""
        old = {edit.path: _with_tests_of(edit.after, edit.before, edit.path) for edit in self.sources}
        return Side("without the change", {**self.with_change.files, **old})

    @property
    def before(self) -> Side:
        return Side("before the changes", {edit.path: edit.before for edit in self.edits})

    @property
    def with_old_tests(self) -> Side:
        new = {edit.path: _with_tests_of(edit.before, edit.after, edit.path) for edit in self.sources}
        return Side("with the change and the old tests", {**self.before.files, **new})

    def with_tests_of(self, other: "ChangeSet") -> dict[str, Content | None]:
        """The code of these changes, with the tests of other changes that were made for the same task."""
        theirs = {edit.path: edit.after for edit in other.edits}
        code = {edit.path: _with_tests_of(theirs.get(edit.path), edit.after, edit.path) for edit in self.sources}
        return {edit.path: edit.after for edit in other.edits if edit not in other.sources} | code

    @property
    def controls(self) -> list[Side]:
        """For each folder with changed code, a side on which that code cannot be loaded."""
        present = [edit.path for edit in self.sources if edit.after]
        folders = defaultdict[PurePosixPath, dict[str, Content]](dict)
        for path in list(filter(SOURCE_FILE.fullmatch, present)) or present:
            folders[PurePosixPath(path).parent][path] = Content(_UNLOADABLE)
        return [
            Side(f"with {join_names(list(files), 2)} made unloadable", {**self.with_change.files, **files})
            for files in folders.values()
        ]

    @cached_property
    def sources(self) -> list[Edit]:
        """The changes themselves, as opposed to their tests, the runner's settings and the check's scripts."""
        others = [edit for edit in self.edits if not (self._is_test(edit.path) or self._configures_tests(edit))]
        sources = [edit for edit in others if not self._is_check_script(edit)]
        # If the task only wrote the program that the check runs, that program is the change.
        return sources or [edit for edit in others if not edit.before]

    @cached_property
    def definitions(self) -> Definitions:
        rust = {edit.path: _inline_tests(edit) for edit in self.edits if edit.path.endswith(".rs")}
        files = {edit.path: edit.texts for edit in self.edits if self._is_test(edit.path)}
        return Definitions({path: texts for path, texts in (rust | files).items() if texts[0] != texts[1]})

    @property
    def touches_tests(self) -> bool:
        return bool(self.definitions.files) or any(map(self._configures_tests, self.edits))

    @property
    def why_unprovable(self) -> str:
        """Why no test can prove these changes, whatever its results."""
        if settings := [edit.path for edit in self.edits if self._configures_tests(edit)]:
            return f"The settings of the test run were changed, in {join_names(settings)}."
        if manifests := [edit.path for edit in self.edits if changes_dependencies(edit.path, *edit.texts)]:
            return f"The dependencies were changed, in {join_names(manifests)}."
        return ""

    @property
    def altered_checks(self) -> list[str]:
        """The old tests and scripts that were changed. A check's exit code alone then says nothing about the work."""
        old = (edit.path for edit in self.edits if edit.before and not self._is_test(edit.path))
        return [*self.definitions.weakened_files, *filter(_has_script_name, old)]

    @cached_property
    def _test_patterns(self) -> GitIgnoreSpec:
        return GitIgnoreSpec.from_lines([*self.rules.test_files, "conftest.py"])

    @cached_property
    def _run_as_tests(self) -> set[str]:
        code = (edit for edit in self.edits if SOURCE_FILE.fullmatch(edit.path) and not edit.path.endswith(".rs"))
        return {
            edit.path for edit in code if any(title in self.titles for _, title in TestSource(edit.texts[1]).suites)
        }

    def _is_test(self, path: str) -> bool:
        return self._test_patterns.match_file(path) or path in self._run_as_tests

    def _configures_tests(self, edit: Edit) -> bool:
        return changes_test_settings(edit.path, *edit.texts, self.rules)

    def _is_check_script(self, edit: Edit) -> bool:
        """Whether the check names the file, and the file is new or is called as checks are."""
        words = self.check.split()
        with suppress(ValueError):
            words = shlex.split(self.check)
        is_named = any(f"/{edit.path}".endswith("/" + word.removeprefix("./").rstrip(";")) for word in words)
        return is_named and (not edit.before or _has_script_name(edit.path))


def _has_script_name(path: str) -> bool:
    return bool(_SCRIPT_NAME.fullmatch(PurePosixPath(path).name))


def _inline_tests(edit: Edit) -> tuple[str, str]:
    before, after = ("\n".join(each[0] for each in INLINE_TESTS.finditer(text)) for text in edit.texts)
    return before, after


def _with_tests_of(other: Content | None, file: Content | None, path: str) -> Content | None:
    """A Rust file holds its own tests, so it gets those of its other version. Any other file stays as it is."""
    if not (file and other and path.endswith(".rs")):
        return file
    code = INLINE_TESTS.sub(lambda block: block[0] if block[1] else "", file.data.decode(errors="replace"))
    tests = [block[0] for block in INLINE_TESTS.finditer(other.data.decode(errors="replace")) if not block[1]]
    return file._replace(data="\n".join([code, *tests, ""]).encode())
