"""The changes that are to be proved, and the states of the files that the proof runs the tests on."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from eca.config.harness import VerificationGene
from eca.core.text import join_names
from eca.proof.changed_tests import INLINE_TESTS, changes_dependencies, changes_test_settings
from eca.proof.definitions import Definitions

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


class Side(StrEnum):
    """A state of the files. Each value is shown to the user."""

    WITHOUT = "without the change"  # but with its tests
    BEFORE = "before the changes"
    WITH = "with the change"
    CONTROL = "with the changed files made unloadable"


@dataclass(frozen=True)
class ChangeSet:
    edits: Sequence[Edit]
    rules: VerificationGene
    check: str = ""
    problem: str = ""  # why the changes cannot be taken out

    def files(self, side: Side) -> dict[str, Content | None]:
        """What each changed path holds on a side."""
        files = {edit.path: edit.before if side is Side.BEFORE else edit.after for edit in self.edits}
        if side is Side.WITHOUT:
            files |= {edit.path: _with_new_inline_tests(edit) for edit in self.sources}
        elif side is Side.CONTROL:
            files |= {edit.path: Content(_UNLOADABLE) for edit in self.sources if edit.after}
        return files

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

    def _is_test(self, path: str) -> bool:
        return self._test_patterns.match_file(path)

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


def _with_new_inline_tests(edit: Edit) -> Content | None:
    """The file as it was. A Rust file holds its own tests, so it gets those of its new version."""
    if not (edit.before and edit.after and edit.path.endswith(".rs")):
        return edit.before
    before, after = edit.texts
    code = INLINE_TESTS.sub(lambda block: block[0] if block[1] else "", before)
    tests = [block[0] for block in INLINE_TESTS.finditer(after) if not block[1]]
    return edit.before._replace(data="\n".join([code, *tests, ""]).encode())
