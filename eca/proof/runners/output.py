"""Reading the results that `go test -v`, `cargo test` and `node --test` print."""

import re
from collections.abc import Iterator

from eca.proof.results import TestOutcome, TestResult

_OUTCOMES: dict[str, TestOutcome] = {
    **dict.fromkeys(("PASS", "ok", "\N{HEAVY CHECK MARK}"), "passed"),
    **dict.fromkeys(("FAIL", "FAILED", "not ok", "\N{HEAVY MULTIPLICATION X}"), "failed"),
    **dict.fromkeys(("SKIP", "ignored", "\N{SMALL HYPHEN-MINUS}"), "skipped"),
}
_GO = re.compile(r"^(?: *--- (PASS|FAIL|SKIP): (\S+) \(|(?:ok  |FAIL)\t(\S+)( \[(?:build|setup) failed\])?)", re.M)
_GO_CHATTER = re.compile(r"^(=== (RUN|PAUSE|CONT|NAME) .*| *--- PASS: \S+ \([\d.]+s\))\n", re.M)
_CARGO = re.compile(r"^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b", re.M)
_CARGO_CANNOT_BUILD = re.compile(r"^error: could not compile `(\S+)`", re.M)
_NODE_TRAILER = re.compile("^(#|\N{INFORMATION SOURCE}) duration_ms [\\d.]+$", re.M)
_NODE_TAP = re.compile(r"^( *)(ok|not ok) \d+ - (.*?)( # (?:SKIP|TODO).*)?$", re.M)
_NODE_SPEC = re.compile("^( *)([\u2714\u2716\ufe63]) (.*) \\([\\d.]+ms\\)( # .*)?$", re.M)
_NODE_SPEC_REPEAT = re.compile("^\u2716 failing tests:$.*", re.M | re.S)
_SCRIPT = re.compile(r"\S*\.[cm]?[jt]sx?")


def read(printed: str) -> Iterator[TestResult]:
    yield from _go(printed)
    yield from _cargo(printed)
    if _NODE_TRAILER.search(printed):
        yield from _node(printed)


def without_chatter(printed: str) -> str:
    """Remove the lines that go prints only because eca asked it for each test's result."""
    return _GO_CHATTER.sub("", printed)


def cargo_stopped_early(printed: str) -> bool:
    """Unless it is given --no-fail-fast, cargo runs no test file after one that fails."""
    return "error: test failed, to rerun" in printed and not re.search(r"^error: \d+ targets? failed", printed, re.M)


def _go(printed: str) -> Iterator[TestResult]:
    """A package is named after its tests."""
    pending: list[tuple[str, str]] = []
    for word, name, package, is_unbuilt in _GO.findall(printed):
        if word:
            pending.append((word, name))
            continue
        if is_unbuilt:
            yield TestResult(package, "unloadable", group=package)
        for word, name in pending:
            yield TestResult(f"{package}.{name}", _OUTCOMES[word], name.partition("/")[0], package)
        pending = []


def _cargo(printed: str) -> Iterator[TestResult]:
    if re.search(r"^running \d+ tests?$", printed, re.M):
        for name, word in _CARGO.findall(printed):
            name = re.sub(r" \(line \d+\).*", "", name)  # a doc test, which any edit above it would rename
            yield TestResult(name, _OUTCOMES[word], name.rpartition("::")[2])
    for crate in _CARGO_CANNOT_BUILD.findall(printed):
        yield TestResult(crate, "unloadable")


def _node(printed: str) -> Iterator[TestResult]:
    """Both of node's formats report a suite after its tests, and indent the tests."""
    rows = _NODE_TAP.findall(printed) or _NODE_SPEC.findall(_NODE_SPEC_REPEAT.sub("", printed))
    found: list[tuple[int, TestResult]] = []
    for indent, word, title, directive in rows:
        outcome = "skipped" if directive else _OUTCOMES[word]
        title = re.sub(r"\\([#\\])", r"\1", title)
        first_inner = next((n + 1 for n in reversed(range(len(found))) if found[n][0] <= len(indent)), 0)
        inner = [test._replace(name=f"{title} > {test.name}") for _, test in found[first_inner:]]
        found[first_inner:] = [(len(indent), test) for test in inner]
        if not (indent or inner) and _SCRIPT.fullmatch(title):  # a file that has no tests, or failed outside them
            found += [(0, TestResult(title, "unloadable", group=title))] if outcome == "failed" else []
        elif not inner or (outcome == "failed" and not any(test.is_failure for test in inner)):
            found.append((len(indent), TestResult(title, outcome, title)))
    return (test for _, test in found)
