"""The gate on answers: each claim is looked up in the branch's own record of what was read, run and said."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

from eca.checkpoints.blobs import Blobs
from eca.core.branch import Branch
from eca.core.files import file_names
from eca.core.records import (
    Audit,
    Briefing,
    Call,
    Check,
    Decision,
    Evidence,
    Finding,
    Recalled,
    Record,
    Request,
    Result,
    Said,
    id_of,
)
from eca.core.text import one_line
from eca.memory.audit import claims
from eca.memory.checks import SHOWS_FAILURES, is_check, may_change, only_lists, runs_tests

_RAN = re.compile(r"\b\d+ (passed|passing|failed)\b|^Ran \d+ tests?|^(OK|PASS|FAIL)", re.MULTILINE)
_QUOTED = 3


class Auditor:
    def __init__(self, branch: Branch, blobs: Blobs, workspace: Path) -> None:
        self._branch = branch
        self._blobs = blobs
        self._workspace = workspace

    def audit(self, answer: str, evidence: str = "", refs: Iterable[str] = ()) -> Audit:
        cited = [*refs, *claims.cited_refs(answer), *re.findall(r"(?<![\w/.-])e\d{1,9}\b(?![./]\w)", evidence)]
        findings = [self._ref(ref) for ref in cited]
        if evidence.strip():
            findings.append(
                Finding(about="quote", subject=one_line(evidence, 60), source=self._quoted(evidence, cited))
            )
        for sentence in claims.sentences(f"{answer}\n{evidence}"):
            findings += self._claims_in(sentence)
        return Audit(findings=list({(each.about, each.subject): each for each in findings}.values()))

    def _claims_in(self, sentence: str) -> Iterator[Finding]:
        for file in claims.about_files(sentence):
            is_meant = not file.is_common_knowledge and (file.specific or self._said(file.path))
            if is_meant or os.path.lexists(self._workspace / file.path):
                yield Finding(about="file", subject=file.path, source=self._seen(file.path))
        for claim in claims.about_tests(sentence):
            yield Finding(about="test", subject=claim.words, source=self._test_log(claim))
        for error in claims.about_errors(sentence):
            yield Finding(about="error", subject=error, source=self._shown(error) or self._said(error))

    def _ref(self, ref: str) -> Finding:
        """The ref of a remembered fact's source is on another branch, but has been shown on this one."""
        record = self._branch.find(id_of(ref))
        return Finding(about="ref", subject=ref, source=record.ref if record else self._shown(ref))

    def _quoted(self, evidence: str, cited: list[str]) -> str | None:
        """Three words in a row make a quotation. Fewer must be a whole line, or a count of tests."""
        if output := next((ref for ref in cited if isinstance(self._branch.find(id_of(ref)), Evidence)), None):
            return output
        parts = [words for part in re.split(r"[\n`\"'()]|: |->|=>|\u2192", evidence) if (words := _words(part))]
        runs = {" ".join(words[at : at + _QUOTED]) for words in parts for at in range(len(words) - _QUOTED + 1)}
        runs |= set(re.findall(r"\d+ (?:passed|failed|tests?)", evidence))
        for record, text in self._outputs():
            flat, lines = f" {' '.join(_words(text))} ", map(_words, re.sub(r"(?m)^\d+\t", "", text).split("\n"))
            if any(f" {run} " in flat for run in runs) or any(line in parts for line in lines):
                return record.ref
        return None

    def _seen(self, path: str) -> str | None:
        path = path.removeprefix(f"{self._workspace}/")
        named = re.compile(rf"(?<![\w.-]){re.escape(path)}(?!\w)")
        for call, result in self._branch.exchanges():
            if _shows_content(call, result):
                told = "\n".join([call.arguments, *result.seen, *file_names(result.changes), result.text])
                # A command may name it from another folder, or by a pattern.
                words = (word for word in result.command.split() if "." in word.strip("."))
                if named.search(told) or any(fnmatch(path, word) or fnmatch(path, f"*/{word}") for word in words):
                    return result.ref
        others = (each for each in self._branch.latest(Record) if isinstance(each, Check | Recalled))
        found = next((each.ref for each in others if named.search(each.text)), None)
        return found or self._briefed(path) or self._said(path, lambda text: text.count("\n") > 1 or "`" * 3 in text)

    def _briefed(self, path: str) -> str | None:
        """The project's instructions, which the briefing ends with, may describe a file as well as be one."""
        briefings = self._branch.latest(Briefing)
        return next((each.ref for each in briefings if path in each.text.partition("\n\n")[2]), None)

    def _test_log(self, claim: claims.AboutTests) -> str | None:
        """That tests pass rests on their latest run. A count, or a failure, may be from any."""
        logs = [(record, text) for record, text in self._outputs() if isinstance(record, Evidence) and record.command]
        tests = [(log, text) for log, text in logs if log.kind == "check" or runs_tests(log.command)]
        tests = tests or [(log, text) for log, text in logs if is_check(log.command) or _RAN.search(text)]
        word = "pass" if claim.passed else "fail"
        for log, text in tests[: 1 if claim.passed and not claim.number else None]:
            agrees = claim.passed == (log.ok and not SHOWS_FAILURES.search(text))
            if not claim.number or claim.number == "0":
                if agrees or claim.number:
                    return log.ref
            elif re.search(rf"(?<![\d.]){claim.number}{'' if agrees else f' (tests? )?{word}'}(?!\.?\d)", text):
                return log.ref
        return self._shown(claim.words) or self._said(word, _reports_tests(claim.passed))

    def _shown(self, word: str) -> str | None:
        whole = re.compile(rf"\b{re.escape(word)}\b")
        return next((record.ref for record, text in self._outputs() if whole.search(text)), None)

    def _said(self, word: str, also: Callable[[str], bool] = bool) -> str | None:
        return next((each.ref for each in self._from_the_user if word in each.text and also(each.text)), None)

    @cached_property
    def _from_the_user(self) -> list[Request | Decision | Said]:
        said = (each for each in self._branch.latest(Record) if isinstance(each, Request | Decision | Said))
        return [each for each in said if getattr(each, "role", "user") == "user"]

    def _outputs(self) -> Iterator[tuple[Record, str]]:
        """Newest first. A refusal or a verdict of the gate can repeat the model's own words, and is no output."""
        for record in self._branch.latest(Record):
            if isinstance(record, Recalled):
                yield record, record.text
            elif isinstance(record, Evidence) and getattr(record, "source", "tool") == "tool":
                yield record, f"{self._blobs.output(record)}\n{record.text if record.full else ''}"


def _shows_content(call: Call, result: Result) -> bool:
    """A listing shows that a file is there, and nothing of what it holds. Nor does a read that failed."""
    if result.source != "tool":
        return False
    if not result.command:
        return result.ok and not re.search(r"list|glob|^ls$", call.name.lower())
    return not only_lists(result.command) and (
        result.ok or may_change(result.command) or "\n" in result.text.partition("\n")[2]
    )


def _reports_tests(passed: bool) -> Callable[[str], bool]:
    """Any word of a failure from the user may be repeated, but "make the tests pass" reports no pass."""
    if not passed:
        return bool
    return lambda text: any(each.passed for sentence in claims.sentences(text) for each in claims.about_tests(sentence))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
