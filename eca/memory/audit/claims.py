"""Extracts the claims that an answer makes. Whether a claim is supported is decided by the auditor, from the log.

The patterns are narrow on purpose: advice, plans, conditions and general knowledge must pass untouched.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from eca.memory.search.entities import ERROR, PATH

_MAX_ANSWER_CHARS = 50_000
_FENCED = re.compile(r"^ *```.*?(?:^ *```|\Z)", re.DOTALL | re.MULTILINE)
_SENTENCE = re.compile(r"(?<=[.!?])(?<!\b\d\.)\s+|\n")
_NO_STATEMENT = re.compile(
    r"\?\s*$|\b(?i:if|unless|whether|usually|typically|normally|commonly|often|generally|probably|likely|presumably|"
    r"suppose|assum\w+|for (example|instance)|e\.g|such as)\b|^In [A-Z]\w*(?![\w./-])|"
    r"^(\W*|\d+\. )(Create|Add|Write|Put|Move|Make|Run|Open|Use|Edit|Update|Keep|Check|Verify)\b"
)
# The text after one of these words is not a claim, although the text before it may be.
_HEDGE = re.compile(
    r"\b(should|would|could|might|may|can|will|must|once|until|when(ever)?|make sure|ensures?|you|"
    r"to (verify|check|confirm|see))\b|'ll\b|\b(plan|goal|criteria|definition of done|steps?):",
    re.IGNORECASE,
)
_DENIAL = re.compile(r"(\b(not|never|cannot|unable|without)|n't)\b(?!.*(, (and|but|so)\b|;))", re.IGNORECASE)

_DESCRIBES = re.compile(
    r",? ?(file |module |script |which |already |currently |also |now |only |just )*(contains|defines|implements|"
    r"exports|imports|declares|holds|handles|sets|uses|calls|returns|reads|says|states|lists|configures|specifies|"
    r"provides|includes|has|shows|loads|parses|checks|validates|computes|is (where|responsible))\b"
)
_LOCATES = re.compile(
    r"\b(defined|implemented|declared|handled|configured|set|located|lives|is|are) in (the (file )?)?$"
)
_INTRODUCES = re.compile(r"(^|[-*:] )(In|Inside|According to|Looking at) (the (file )?)?$")
_WORKED_ON = re.compile(
    r"\b(I|[Ww]e)('ve| have)? (also |just |then )?(read|checked|looked at|inspected|reviewed|opened|examined|updated|"
    r"changed|edited|modified|fixed|created|wrote|rewrote|added|removed)( \w+){0,5}? (the (file )?)?$"
)

_PRODUCT = re.compile(r"[A-Z]\w*\.js|(node|vue|next|nuxt|react|express|three|d3)\.js")
_CONVENTIONAL = re.compile(
    r"(setup|settings|manage|urls|conftest|__init__|__main__)\.py|package(-lock)?\.json|tsconfig\.json|robots\.txt|"
    r"(pyproject|Cargo)\.toml|requirements\.txt|(README|AGENTS)\.md|setup\.cfg|index\.html|pom\.xml|.*compose\.ya?ml"
)

_TESTS = r"(tests?|test suite|specs|pytest|checks|test_\w+)"
_TEST_RESULT = re.compile(
    r"\b(?P<count>\d+) ((\w+ )?tests? (now |are )?(passed|pass|passing|failed|fail|failing)\b|"
    r"(passed|failed)(?=$|[,.;)]| (in \d|and \d)))|"
    rf"(\b(the|all|both|your|existing|unit|new) |^|(?=\btest_)){_TESTS}( (are|is|all|now|still|have|has))* "
    r"(pass|passe[sd]|passing|fail|fails|failed|failing|green|succeeded)\b|"
    rf"\bran (the |all )?(\w+ )?{_TESTS}\b.{{0,40}}\b(pass|passe[sd]|fail|failed|green)\b",
    re.IGNORECASE,
)
_OBSERVED = re.compile(
    r"\b((failed|crashed|died) with|(I|[Ww]e) (got|saw|hit)|"
    r"([Ii]t|tests?|build|suite|command|run|script|call|import) (raised|threw)|"
    r"(tests?|build|suite|command|run) (fails?|crashes) with)( an?| the( error)?)?:? $"
)
_RUNNER_SUMMARY = re.compile(r"\b(\d+ passed)\b[^\n]{0,40} in \d[\d.]* ?s")
_REF = re.compile(r"(?:[\[(]|\b(?i:refs?|see|evidence)[:= ]+)((?:e\d{1,18}\b[, ]*)+)")


class FileClaim(NamedTuple):
    path: str
    specific: bool  # the sentence means one particular file, not any file with that name

    @property
    def is_well_known(self) -> bool:
        """Whether the name is a product or a conventional file, which an answer can discuss from general knowledge."""
        return bool(_PRODUCT.fullmatch(self.path) or (_CONVENTIONAL.fullmatch(self.path) and not self.specific))


class TestClaim(NamedTuple):
    words: str
    passed: bool
    number: str | None


def sentences(answer: str) -> list[str]:
    """Return the parts of an answer that assert something, without Markdown emphasis.

    Code blocks are skipped, except for a test runner's summary line.
    """
    prose = re.sub(r"[`*\"]", "", _FENCED.sub("", answer[:_MAX_ANSWER_CHARS])).replace("\u2019", "'")
    stated = (each.strip() for each in _SENTENCE.split(prose) if not _NO_STATEMENT.search(each))
    logs = [] if "example" in prose else _RUNNER_SUMMARY.findall(answer[:_MAX_ANSWER_CHARS])
    return [*(_HEDGE.split(each, maxsplit=1)[0] for each in stated), *logs]


def file_claims(sentence: str) -> Iterator[FileClaim]:
    """Yield the files that a sentence describes, or says were read or changed."""
    for found in PATH.finditer(sentence):
        before = sentence[max(0, found.start() - 80) : found.start()]
        after = re.sub(r"^:\d+(-\d+)?", "", sentence[found.end() : found.end() + 80])
        if _DENIAL.search(before) or re.search(r"\b([Aa]n?|[Cc]reate|new) $", before):
            continue
        worked_on = bool(_WORKED_ON.search(before))
        if worked_on or _DESCRIBES.match(after) or _LOCATES.search(before) or _INTRODUCES.search(before):
            yield FileClaim(found[0].removeprefix("./"), worked_on or "/" in found[0] or before.endswith("he file "))


def test_claims(sentence: str) -> Iterator[TestClaim]:
    """Yield a sentence's claims that tests passed or failed."""
    for found in _TEST_RESULT.finditer(sentence):
        is_instruction = re.search(r"\b(make|makes|get|so|that|why)\s*$", sentence[: found.start()], re.IGNORECASE)
        if not is_instruction and not _DENIAL.search(sentence[: found.end()]):
            yield TestClaim(found[0].strip(), "fail" not in found[0].lower(), found["count"])


def error_claims(sentence: str) -> Iterator[str]:
    """Yield the names of the errors that a sentence says occurred."""
    for found in ERROR.finditer(sentence):
        before = sentence[max(0, found.start() - 80) : found.start()]
        if _OBSERVED.search(before) and not _DENIAL.search(before):
            yield found[0]


def cited_refs(answer: str) -> list[str]:
    """Return the refs that an answer clearly cites. A bare `e4` does not count: it could be a chess move."""
    prose = re.sub(r"`[^`\n]*\w[\[(][^`\n]*`", "", _FENCED.sub("", answer[:_MAX_ANSWER_CHARS]))
    return [ref for group in _REF.findall(prose) for ref in re.findall(r"e\d+", group)]
