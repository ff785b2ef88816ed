"""Reading the report files of pytest, unittest, jest and vitest."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from eca.proof.results import TestOutcome, TestResult

MAX_REPORT_BYTES = 100 * 2**20
_NOT_LOADED = re.compile(r"unittest\.loader\.(_FailedTest|ModuleSkipped)\.(.*)")


def read(folder: Path, root: Path) -> Iterator[TestResult]:
    """The results in every report of the folder. A report that a crash has cut short gives none."""
    for pattern, reader in {"pytest-*.xml": _pytest, "unittest.txt": _unittest, "node-*.json": _jest}.items():
        for file in sorted(folder.glob(pattern)):
            with suppress(ElementTree.ParseError, ValueError, KeyError, TypeError, OSError):
                if file.is_file() and not file.is_symlink() and file.stat().st_size <= MAX_REPORT_BYTES:
                    yield from list(reader(file.read_text("utf-8", "replace"), root))


def _pytest(text: str, root: Path) -> Iterator[TestResult]:
    for case in ElementTree.fromstring(text).iter("testcase"):
        dotted, name, tags = case.get("classname", ""), case.get("name", ""), {child.tag for child in case}
        outcome: TestOutcome = "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"
        file, classes = _split_classname(dotted, case.get("file", ""))
        if dotted:
            yield TestResult("::".join([file, *classes, name]), outcome, name.partition("[")[0], file)
        elif file := case.get("file"):  # type: ignore[assignment]
            yield TestResult(file, "unloadable" if outcome == "failed" else "skipped", group=file)


def _split_classname(dotted: str, file: str) -> tuple[str, list[str]]:
    """The file that a test was collected from, and its classes. `file` names another one for an inherited test."""
    module = file.removesuffix(".py").replace("/", ".")
    if f"{dotted}.".startswith(f"{module}."):
        return file, dotted[len(module) :].split(".")[1:]
    parts = dotted.split(".")
    first_class = next((n for n, part in enumerate(parts) if n and part[:1].isupper()), len(parts))
    return "/".join(parts[:first_class]) + ".py", parts[first_class:]


def _unittest(text: str, root: Path) -> Iterator[TestResult]:
    for word, _, name in (line.partition(" ") for line in text.splitlines()):
        outcome: TestOutcome = "passed" if word == "passed" else "failed" if word == "failed" else "skipped"
        if module := _NOT_LOADED.fullmatch(name):
            yield TestResult(
                module[2], "unloadable" if outcome == "failed" else "skipped", group=module[2].rpartition(".")[2]
            )
        else:
            *_, group, _, title = ["", "", *name.partition(" ")[0].split(".")]
            yield TestResult(name, outcome, title, group)


def _jest(text: str, root: Path) -> Iterator[TestResult]:
    """vitest writes the same format."""
    for suite in json.loads(text)["testResults"]:
        file, cases = suite["name"].removeprefix(f"{root}/"), suite["assertionResults"]
        if suite["status"] == "failed" and not any(case["status"] == "failed" for case in cases):
            yield TestResult(file, "unloadable", group=file)
        for case in cases:
            outcome: TestOutcome = case["status"] if case["status"] in ("passed", "failed") else "skipped"
            name = " > ".join(filter(None, [file, *case["ancestorTitles"], case["title"]]))
            yield TestResult(name, outcome, case["title"], file)
