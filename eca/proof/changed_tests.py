"""Finds changes that could weaken the tests. Adding a test is not reported."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

from pathspec import GitIgnoreSpec

from eca.checkpoints.blobs import Blobs
from eca.config.harness import VerificationGene
from eca.core.files import Change, Version
from eca.core.text import join_names

# Matches a Rust test or test module, up to the end of its line or its closing brace.
INLINE_TESTS = re.compile(r"^([ \t]*)#\[(?:cfg\(test\)|(?:\w+::)*test\b)[^;{]*\{(?:[^\n]*\}$|.*?^\1\})", re.M | re.S)
# Imports and comments. They assert nothing, and they change whenever a test is added.
_IGNORED_LINES = re.compile(
    r"^[ \t]*(?:from \S+ import \([^)]*\)|import (?:type )?[({][^)}]*[)}].*|(?:pub )?use [^;]*;"
    r"|(?:from \S+ )?import\b.*|(?:const|let|var) [^=]*= require\(.*|#include\b.*|(?:#(?!\[)|//).*)",
    re.MULTILINE,
)
_SKIP = re.compile(
    r"\b[sS]kip(if|If|Unless|Test|Now|f)?\b(?! ?=|\(\d)|"
    r"\bxfail\b|#\[ignore|\.only\b|^x(it|describe)\(|@(Ignore|Disabled)"
)
_STARTS_A_TEST = re.compile(r"^((async )?(def|fn|func) |(it|test|describe)\b|class |(public )?void )")
# These files also hold a project's other settings, so only their parts about testing are compared.
_MIXED_SETTINGS = (".toml", ".cfg", "package.json")
_MENTIONS_TESTING = re.compile(r"test|jest|mocha|tox|coverage", re.IGNORECASE)
_STEERS_PYTEST = re.compile(r"pytest_\w+|collect_ignore|autouse|sys\.(path|modules)")
_MANIFESTS: dict[str, Callable[[str], object]] = {
    "pyproject.toml": tomllib.loads,
    "Cargo.toml": tomllib.loads,
    "package.json": json.loads,
}
_DEPENDENCY_LIST = re.compile(
    r"(requirements|constraints).*\.(txt|in)|.*[.-]lock(\.json|\.yaml|b)?|go\.(mod|sum)|Gemfile|Pipfile|environment\.ya?ml"
)


def weakened_tests(changes: Sequence[Change], rules: VerificationGene, blobs: Blobs) -> Iterator[str]:
    """Yield warnings about test lines that were removed, changed or skipped. A line that only moved is not reported."""
    is_test = GitIgnoreSpec.from_lines(rules.test_files).match_file

    def test_lines(path: str, version: Version | None) -> list[str]:
        text = _text(version, blobs)
        if not is_test(path):
            text = "\n".join(each[0] for each in INLINE_TESTS.finditer(text))
        return [line for _, line in meaningful_lines(text)]

    files = [each for each in changes if not each.why_not_covered and (is_test(each.path) or each.path.endswith(".rs"))]
    lines = {each: (test_lines(each.path, each.before), test_lines(each.path, each.after)) for each in files}
    gained = sum((Counter(after) - Counter(before) for before, after in lines.values()), Counter[str]())
    weakened = [
        each
        for each, (before, after) in lines.items()
        if Counter(before) - Counter(after) - gained or _skips_old_test(before, after)
    ]
    if removed := [each.path for each in weakened if not each.after]:
        yield f"Tests were removed: {join_names(removed)}"
    if edited := [each.path for each in weakened if each.after]:
        yield f"Tests were changed: {join_names(edited)}"


def changed_runner_files(changes: Iterable[Change], rules: VerificationGene, blobs: Blobs) -> Iterator[str]:
    """Yield the paths of the configuration files whose test settings changed."""
    is_runner_file = GitIgnoreSpec.from_lines(rules.runner_files).match_file
    for path, before, after in (each for each in changes if not each.is_folder and is_runner_file(each.path)):
        if changes_test_settings(path, _text(before, blobs), _text(after, blobs), rules):
            yield path


def changes_test_settings(path: str, before: str, after: str, rules: VerificationGene) -> bool:
    """Whether a change to this file alters how the tests are run. Adding a plain fixture to conftest.py does not."""
    name = path.rpartition("/")[2]
    if not _patterns(tuple(rules.runner_files)).match_file(path):
        return False
    if name == "conftest.py":
        old, new = (Counter(line for _, line in meaningful_lines(text)) for text in (before, after))
        return bool(old - new) or any(map(_STEERS_PYTEST.search, new - old))
    is_mixed = path.endswith(_MIXED_SETTINGS) and not _MENTIONS_TESTING.search(name)
    return not is_mixed or list(_test_settings(before)) != list(_test_settings(after))


def changes_dependencies(path: str, before: str, after: str) -> bool:
    name = path.rpartition("/")[2]
    if parse := _MANIFESTS.get(name):
        try:
            return list(_dependencies(before and parse(before))) != list(_dependencies(after and parse(after)))
        except ValueError:
            return True
    return bool(_DEPENDENCY_LIST.fullmatch(name))


def meaningful_lines(text: str) -> Iterator[tuple[int, str]]:
    """The indentation and the text of each line that is not blank, an import or a comment."""
    for line in _IGNORED_LINES.sub("", text).splitlines():
        if bare := line.strip().rstrip(","):
            yield len(line) - len(line.lstrip()), bare


@cache
def _patterns(lines: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(lines)


def _dependencies(manifest: object) -> Iterator[object]:
    for key, value in manifest.items() if isinstance(manifest, dict) else ():
        yield from [value] if re.search("dependenc|^requires$|^overrides$|^patch$", key, re.I) else _dependencies(value)


def _skips_old_test(before: list[str], after: list[str]) -> bool:
    return bool(before) and any(not test or test in before for test in _skipped_tests(after) - _skipped_tests(before))


def _skipped_tests(lines: list[str]) -> Counter[str]:
    """Count the skip marks of each test, keyed by its first line. The key is empty for a mark on the whole file."""
    tests = Counter[str]()
    for number, line in enumerate(lines):
        if _SKIP.search(line):
            nearby = lines[number:] if line.startswith(("@", "#[")) else lines[number::-1]
            is_for_all = ".only" in line or line.startswith("pytestmark")
            tests["" if is_for_all else next(filter(_STARTS_A_TEST.match, nearby), "")] += 1
    return tests


def _test_settings(settings: str) -> Iterator[str]:
    """Yield the lines that mention testing, and the lines in a table or top-level JSON object whose name does."""
    section = ""
    for line in settings.splitlines():
        if re.match(r"""\[|(\t| {1,4})"[^"]*": *\{""", line):
            section = line
        if line.strip() and _MENTIONS_TESTING.search(f"{section} {line}"):
            yield line.strip().rstrip(",")


def _text(version: Version | None, blobs: Blobs) -> str:
    return blobs.get(version.content).decode(errors="replace") if version and version.kind == "file" else ""
