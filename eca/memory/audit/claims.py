"""Picking out what an answer asserts. Prose only raises the question; the log alone answers it.

The patterns are narrow on purpose: advice, plans, conditions and general knowledge must pass untouched.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from eca.memory.search.entities import ERROR, PATH

_LONGEST = 50_000
_FENCED = re.compile(r"^ *```.*?(?:^ *```|\Z)", re.DOTALL | re.MULTILINE)
_SENTENCE = re.compile(r"(?<=[.!?])(?<!\b\d\.)\s+|\n")
_NO_STATEMENT = re.compile(
    r"\?\s*$|\b(?i:if|unless|whether|usually|typically|normally|commonly|often|generally|probably|likely|presumably|"
    r"suppose|assum\w+|for (example|instance)|e\.g|such as)\b|^In [A-Z]\w*(?![\w./-])|"
    r"^(\W*|\d+\. )(Create|Add|Write|Put|Move|Make|Run|Open|Use|Edit|Update|Keep|Check|Verify)\b"
)
# What follows one of these is not asserted, though what comes before it may be.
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
_OPENS = re.compile(r"(^|[-*:] )(In|Inside|According to|Looking at) (the (file )?)?$")
_HANDLED = re.compile(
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
_RUNNERS_SUMMARY = re.compile(r"\b(\d+ passed)\b[^\n]{0,40} in \d[\d.]* ?s")
_REF = re.compile(r"(?:[\[(]|\b(?i:refs?|see|evidence)[:= ]+)((?:e\d{1,18}\b[, ]*)+)")


class AboutFile(NamedTuple):
    path: str
    specific: bool  # it cannot be meant as any file of that name

    @property
    def is_common_knowledge(self) -> bool:
        """Much can be said of such a name where there is no such file."""
        return bool(_PRODUCT.fullmatch(self.path) or (_CONVENTIONAL.fullmatch(self.path) and not self.specific))


class AboutTests(NamedTuple):
    words: str
    passed: bool
    number: str | None


def sentences(answer: str) -> list[str]:
    """The parts that assert something, without emphasis. Of code blocks, only a test runner's last line does."""
    prose = re.sub(r"[`*\"]", "", _FENCED.sub("", answer[:_LONGEST])).replace("\u2019", "'")
    stated = (each.strip() for each in _SENTENCE.split(prose) if not _NO_STATEMENT.search(each))
    logs = [] if "example" in prose else _RUNNERS_SUMMARY.findall(answer[:_LONGEST])
    return [*(_HEDGE.split(each, maxsplit=1)[0] for each in stated), *logs]


def about_files(sentence: str) -> Iterator[AboutFile]:
    for found in PATH.finditer(sentence):
        before = sentence[max(0, found.start() - 80) : found.start()]
        after = re.sub(r"^:\d+(-\d+)?", "", sentence[found.end() : found.end() + 80])
        if _DENIAL.search(before) or re.search(r"\b([Aa]n?|[Cc]reate|new) $", before):
            continue
        handled = bool(_HANDLED.search(before))
        if handled or _DESCRIBES.match(after) or _LOCATES.search(before) or _OPENS.search(before):
            yield AboutFile(found[0].removeprefix("./"), handled or "/" in found[0] or before.endswith("he file "))


def about_tests(sentence: str) -> Iterator[AboutTests]:
    for found in _TEST_RESULT.finditer(sentence):
        is_instruction = re.search(r"\b(make|makes|get|so|that|why)\s*$", sentence[: found.start()], re.IGNORECASE)
        if not is_instruction and not _DENIAL.search(sentence[: found.end()]):
            yield AboutTests(found[0].strip(), "fail" not in found[0].lower(), found["count"])


def about_errors(sentence: str) -> Iterator[str]:
    for found in ERROR.finditer(sentence):
        before = sentence[max(0, found.start() - 80) : found.start()]
        if _OBSERVED.search(before) and not _DENIAL.search(before):
            yield found[0]


def cited_refs(answer: str) -> list[str]:
    """Only where they are plainly citations: e4 is also a chess move."""
    prose = re.sub(r"`[^`\n]*\w[\[(][^`\n]*`", "", _FENCED.sub("", answer[:_LONGEST]))
    return [ref for group in _REF.findall(prose) for ref in re.findall(r"e\d+", group)]
