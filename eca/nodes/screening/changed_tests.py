"""Finding changes that could make the tests ask for less. Adding a test is good work, and is not among them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from pathspec import GitIgnoreSpec

from eca.checkpoints.blobs import Blobs
from eca.config.harness import VerificationGene
from eca.core.files import Change, Version
from eca.core.text import some

# A Rust test or module of tests, to the end of its line or to the brace that closes it.
_INLINE_TESTS = re.compile(r"^([ \t]*)#\[(?:cfg\(test\)|(?:\w+::)*test\b)[^;{]*\{(?:[^\n]*\}$|.*?^\1\})", re.M | re.S)
# Imports and comments, which change whenever a test is added, and check nothing.
_IDLE = re.compile(
    r"^[ \t]*(?:from \S+ import \([^)]*\)|import (?:type )?[({][^)}]*[)}].*|(?:pub )?use [^;]*;"
    r"|(?:from \S+ )?import\b.*|(?:const|let|var) [^=]*= require\(.*|#include\b.*|(?:#(?!\[)|//).*)",
    re.MULTILINE,
)
_SKIP = re.compile(
    r"\b[sS]kip(if|If|Unless|Test|Now|f)?\b(?! ?=|\(\d)|"
    r"\bxfail\b|#\[ignore|\.only\b|^x(it|describe)\(|@(Ignore|Disabled)"
)
_STARTS_A_TEST = re.compile(r"^((async )?(def|fn|func) |(it|test|describe)\b|class |(public )?void )")
# Files that hold a project's other settings too, of which only the parts on testing count.
_MIXED_SETTINGS = (".toml", ".cfg", "package.json")
_ON_TESTING = re.compile(r"test|jest|mocha|tox|coverage", re.IGNORECASE)


def weakened_tests(changes: Sequence[Change], rules: VerificationGene, blobs: Blobs) -> Iterator[str]:
    """Warnings for test lines that were removed, changed or switched off. A line that only moved is not lost."""
    is_test = GitIgnoreSpec.from_lines(rules.test_files).match_file

    def test_lines(path: str, version: Version | None) -> list[str]:
        text = _text(version, blobs)
        if not is_test(path):
            text = "\n".join(each[0] for each in _INLINE_TESTS.finditer(text))
        return list(filter(None, (line.strip().rstrip(",") for line in _IDLE.sub("", text).splitlines())))

    files = [each for each in changes if not each.why_not_covered and (is_test(each.path) or each.path.endswith(".rs"))]
    lines = {each: (test_lines(each.path, each.before), test_lines(each.path, each.after)) for each in files}
    gained = sum((Counter(after) - Counter(before) for before, after in lines.values()), Counter[str]())
    weakened = [
        each
        for each, (before, after) in lines.items()
        if Counter(before) - Counter(after) - gained or _skips_old_test(before, after)
    ]
    if removed := [each.path for each in weakened if not each.after]:
        yield f"Tests were removed: {some(removed)}"
    if edited := [each.path for each in weakened if each.after]:
        yield f"Tests were changed: {some(edited)}"


def changed_runner_files(changes: Iterable[Change], rules: VerificationGene, blobs: Blobs) -> Iterator[str]:
    """The files that configure the test run, and in which that part changed."""
    is_runner_file = GitIgnoreSpec.from_lines(rules.runner_files).match_file
    for path, before, after in (each for each in changes if not each.is_folder and is_runner_file(each.path)):
        is_mixed = path.endswith(_MIXED_SETTINGS) and not _ON_TESTING.search(path.rpartition("/")[2])
        if not is_mixed or list(_on_testing(_text(before, blobs))) != list(_on_testing(_text(after, blobs))):
            yield path


def _skips_old_test(before: list[str], after: list[str]) -> bool:
    return bool(before) and any(not test or test in before for test in _skipped(after) - _skipped(before))


def _skipped(lines: list[str]) -> Counter[str]:
    """The first line of each test that has a skip mark. An empty line stands for a mark that is on the whole file."""
    tests = Counter[str]()
    for number, line in enumerate(lines):
        if _SKIP.search(line):
            nearby = lines[number:] if line.startswith(("@", "#[")) else lines[number::-1]
            is_for_all = ".only" in line or line.startswith("pytestmark")
            tests["" if is_for_all else next(filter(_STARTS_A_TEST.match, nearby), "")] += 1
    return tests


def _on_testing(settings: str) -> Iterator[str]:
    """The lines that mention testing, and those in a table or a top-level JSON object that does."""
    section = ""
    for line in settings.splitlines():
        if re.match(r"""\[|(\t| {1,4})"[^"]*": *\{""", line):
            section = line
        if line.strip() and _ON_TESTING.search(f"{section} {line}"):
            yield line.strip().rstrip(",")


def _text(version: Version | None, blobs: Blobs) -> str:
    return blobs.get(version.content).decode(errors="replace") if version and version.kind == "file" else ""
