"""Audits an answer by looking up each claim in the branch's record of what was read, run and said."""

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

_TEST_OUTPUT = re.compile(r"\b\d+ (passed|passing|failed)\b|^Ran \d+ tests?|^(OK|PASS|FAIL)", re.MULTILINE)
_MIN_QUOTE_WORDS = 3


class Auditor:
    """Looks for the source of each claim. Each `_find_` method returns the ref of a supporting record, or None."""

    def __init__(self, branch: Branch, blobs: Blobs, workspace: Path) -> None:
        self._branch = branch
        self._blobs = blobs
        self._workspace = workspace

    def audit(self, answer: str, evidence: str = "", refs: Iterable[str] = ()) -> Audit:
        """Return a finding for each cited ref, for the quoted evidence, and for each claim in the text."""
        cited = [*refs, *claims.cited_refs(answer), *re.findall(r"(?<![\w/.-])e\d{1,9}\b(?![./]\w)", evidence)]
        findings = [self._check_ref(ref) for ref in cited]
        if evidence.strip():
            findings.append(
                Finding(about="quote", subject=one_line(evidence, 60), source=self._find_quote(evidence, cited))
            )
        for sentence in claims.sentences(f"{answer}\n{evidence}"):
            findings += self._claims_in(sentence)
        return Audit(findings=list({(each.about, each.subject): each for each in findings}.values()))

    def _claims_in(self, sentence: str) -> Iterator[Finding]:
        for file in claims.file_claims(sentence):
            is_project_file = not file.is_well_known and (file.specific or self._find_in_user_text(file.path))
            if is_project_file or os.path.lexists(self._workspace / file.path):
                yield Finding(about="file", subject=file.path, source=self._find_file(file.path))
        for claim in claims.test_claims(sentence):
            yield Finding(about="test", subject=claim.words, source=self._find_test_log(claim))
        for error in claims.error_claims(sentence):
            yield Finding(
                about="error", subject=error, source=self._find_in_output(error) or self._find_in_user_text(error)
            )

    def _check_ref(self, ref: str) -> Finding:
        """Check that a ref is on this branch, or was shown on it, as the source of a recalled fact may have been."""
        record = self._branch.find(id_of(ref))
        return Finding(about="ref", subject=ref, source=record.ref if record else self._find_in_output(ref))

    def _find_quote(self, evidence: str, cited: list[str]) -> str | None:
        """Find the output that the evidence cites or quotes.

        Three words in a row count as a quotation. Fewer words must be a whole line, or a count of tests.
        """
        for record in (self._branch.find(id_of(ref)) for ref in cited):
            if isinstance(record, Evidence) and record.outcome != "edited":
                return record.ref
        parts = [words for part in re.split(r"[\n`\"'()]|: |->|=>|\u2192", evidence) if (words := _words(part))]
        runs = {
            " ".join(words[at : at + _MIN_QUOTE_WORDS])
            for words in parts
            for at in range(len(words) - _MIN_QUOTE_WORDS + 1)
        }
        runs |= set(re.findall(r"\d+ (?:passed|failed|tests?)", evidence))
        for record, text in self._outputs():
            flat, lines = f" {' '.join(_words(text))} ", map(_words, re.sub(r"(?m)^\d+\t", "", text).split("\n"))
            if any(f" {run} " in flat for run in runs) or any(line in parts for line in lines):
                return record.ref
        return None

    def _find_file(self, path: str) -> str | None:
        """Find a record that shows the file's content or describes the file."""
        path = path.removeprefix(f"{self._workspace}/")
        named = re.compile(rf"(?<![\w.-]){re.escape(path)}(?!\w)")
        for call, result in self._branch.exchanges():
            if _shows_content(call, result):
                shown = "\n".join([call.arguments, *result.seen, *file_names(result.changes), result.text])
                # A command may name the file from another folder, or by a pattern.
                words = (word for word in result.command.split() if "." in word.strip("."))
                if named.search(shown) or any(fnmatch(path, word) or fnmatch(path, f"*/{word}") for word in words):
                    return result.ref
        others = (each for each in self._branch.latest(Record) if isinstance(each, Check | Recalled))
        found = next((each.ref for each in others if named.search(each.text)), None)
        return (
            found
            or self._find_in_briefing(path)
            or self._find_in_user_text(path, lambda text: text.count("\n") > 1 or "`" * 3 in text)
        )

    def _find_in_briefing(self, path: str) -> str | None:
        """Find the path in the project's instructions, which end the briefing.

        They may describe another file, or be the file in question.
        """
        briefings = self._branch.latest(Briefing)
        return next((each.ref for each in briefings if path in each.text.partition("\n\n")[2]), None)

    def _find_test_log(self, claim: claims.TestClaim) -> str | None:
        """Find a test run that supports the claim.

        A claim that tests pass must match the latest run. A count or a failure may match any run.
        """
        logs = [(record, text) for record, text in self._outputs() if isinstance(record, Evidence) and record.command]
        tests = [(log, text) for log, text in logs if log.kind == "check" or runs_tests(log.command)]
        tests = tests or [(log, text) for log, text in logs if is_check(log.command) or _TEST_OUTPUT.search(text)]
        word = "pass" if claim.passed else "fail"
        for log, text in tests[: 1 if claim.passed and not claim.number else None]:
            agrees = claim.passed == (log.ok and not SHOWS_FAILURES.search(text))
            if not claim.number or claim.number == "0":
                if agrees or claim.number:
                    return log.ref
            elif re.search(rf"(?<![\d.]){claim.number}{'' if agrees else f' (tests? )?{word}'}(?!\.?\d)", text):
                return log.ref
        return self._find_in_output(claim.words) or self._find_in_user_text(word, _reports_tests(claim.passed))

    def _find_in_output(self, word: str) -> str | None:
        whole = re.compile(rf"\b{re.escape(word)}\b")
        return next((record.ref for record, text in self._outputs() if whole.search(text)), None)

    def _find_in_user_text(self, word: str, condition: Callable[[str], bool] = bool) -> str | None:
        return next((each.ref for each in self._user_messages if word in each.text and condition(each.text)), None)

    @cached_property
    def _user_messages(self) -> list[Request | Decision | Said]:
        said = (each for each in self._branch.latest(Record) if isinstance(each, Request | Decision | Said))
        return [each for each in said if getattr(each, "role", "user") == "user"]

    def _outputs(self) -> Iterator[tuple[Record, str]]:
        """Yield the output of tools, checks and memory, newest first.

        Refusals and the quality gate's verdicts are left out, because they can repeat the model's own words.
        """
        for record in self._branch.latest(Record):
            if isinstance(record, Recalled):
                yield record, record.text
            elif isinstance(record, Evidence) and getattr(record, "source", "tool") == "tool":
                yield record, f"{self._blobs.output(record)}\n{record.text if record.full else ''}"


def _shows_content(call: Call, result: Result) -> bool:
    """Whether a call may have shown a file's content. A listing does not, and neither does a failed read."""
    if result.source != "tool":
        return False
    if not result.command:
        return result.ok and not re.search(r"list|glob|^ls$", call.name.lower())
    return not only_lists(result.command) and (
        result.ok or may_change(result.command) or "\n" in result.text.partition("\n")[2]
    )


def _reports_tests(passed: bool) -> Callable[[str], bool]:
    """Return a predicate for whether a user's message reports this test result.

    Any mention of a failure counts, but a pass must be stated: "make the tests pass" does not report one.
    """
    if not passed:
        return bool
    return lambda text: any(each.passed for sentence in claims.sentences(text) for each in claims.test_claims(sentence))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
