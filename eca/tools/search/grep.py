"""The `grep` tool, which finds lines by regular expression."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, islice, zip_longest
from operator import attrgetter
from pathlib import Path
from typing import Annotated

from pydantic import Field

from eca.core.text import one_line, valid_unicode
from eca.tools.context import ToolContext, ToolError
from eca.tools.registry import Effect, tool
from eca.tools.search.finder import Finder, Line
from eca.tools.search.report import MAX_RESULTS, clip, omitted_note, page
from eca.tools.search.scan import is_binary
from eca.tools.search.scope import Scope

_POSIX_CLASSES = {
    "[:alpha:]": "a-zA-Z",
    "[:alnum:]": "a-zA-Z0-9",
    "[:digit:]": "0-9",
    "[:xdigit:]": "0-9a-fA-F",
    "[:lower:]": "a-z",
    "[:upper:]": "A-Z",
    "[:blank:]": r" \t",
    "[:space:]": r"\s",
    "[:punct:]": r"!-/:-@\[-`{-~",
}
_NEEDLESS_ESCAPES = {"\\" + character: character for character in "/\"'`<>=:;!@%_"}


@tool(Effect.READ)
def grep(
    context: ToolContext,
    pattern: Annotated[str, "Regex for one line; start with (?i) to ignore case"],
    path: str = ".",
    include: Annotated[str, "Glob, such as *.py"] = "",
    context_lines: Annotated[int, Field(ge=0), "Lines to show around each match, up to 50"] = 0,
) -> str:
    """Search the text of files. Returns path:line:text."""
    regex, scope = _portable(pattern), Scope.of(context, path)
    finder = Finder(scope, include)
    counts = finder.counts(regex)
    if not counts:
        return _no_match(scope, pattern, include)
    preceding = accumulate(counts.values(), initial=0)
    first_files = [file for file, before in zip(counts, preceding, strict=False) if before < MAX_RESULTS]
    lines = finder.lines(regex, first_files, MAX_RESULTS)

    def describe_rest(shown: int) -> str:
        files = Counter(counts)
        files -= Counter(line.file for line in lines[:shown])
        return omitted_note(scope, files, "line", "Narrow `pattern`, `path` or `include`.")

    rows = (
        _with_context(scope, lines, min(context_lines, 50))
        if context_lines
        else (_match_row(scope, line) for line in lines)
    )
    return page(scope, rows, sum(counts.values()), describe_rest)


def _match_row(scope: Scope, line: Line) -> str:
    return f"{scope.name(line.file)}:{line.number}:{clip(line.text, line.column)}"


def _with_context(scope: Scope, matches: Sequence[Line], size: int) -> Iterator[str]:
    """One block for each match, with the lines around it as `number-text`. No line is shown twice."""
    for file, found in groupby(matches, attrgetter("file")):
        lines, shown = list(found), 0
        wanted = {number for line in lines for number in range(line.number - size, line.number + size + 1)}
        with Path(file).open("rb") as opened:
            numbered = enumerate(islice(opened, max(wanted)), 1)
            texts = {n: data.decode("utf-8-sig", "replace").rstrip("\r\n") for n, data in numbered if n in wanted}
        for line, following in zip_longest(lines, lines[1:]):
            first = max(shown + 1, line.number - size)
            last = min(line.number + size, following.number - 1) if following else line.number + size
            numbers = (number for number in range(first, last + 1) if number in texts)
            rows = [_match_row(scope, line) if n == line.number else f"{n}-{clip(texts[n])}" for n in numbers]
            is_apart = line is not matches[0] and (not shown or first > shown + 1)
            yield "\n".join(["--", *rows] if is_apart else rows)
            shown = last


def _portable(pattern: str) -> str:
    """Rewrite a pattern so that Python accepts it, and `rg` either reads it the same way or rejects it."""
    if not pattern:
        raise ToolError("`pattern` is empty. Give a regex, or use `glob` to list files.")
    spellings = _POSIX_CLASSES | _NEEDLESS_ESCAPES | {"\0": r"\x00"}
    regex = re.sub(r"\\.|\[:\w+:\]|\x00", lambda token: spellings.get(token[0], token[0]), valid_unicode(pattern))
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(regex)
    except (re.error, OverflowError, RecursionError) as error:
        raise ToolError(
            f"`pattern` is not a valid regex: {error}. The syntax is Python's; "
            r"to match one of ( ) [ ] { } . * + ? | ^ $ \ itself, put \ before it."
        ) from None
    return regex


def _no_match(scope: Scope, pattern: str, include: str) -> str:
    if scope.root.is_file() and is_binary(str(scope.root)):
        return f"{scope.where} is a UTF-16 or binary file, so it was not searched. Use a command, such as `iconv`."
    if include and scope.root.is_dir() and not Finder(scope, include).files():
        return f"No file in {scope.where} matches `include`. It is a glob, such as `*.py` or `src/**/*.{{ts,tsx}}`."
    hints = {
        "A match cannot span lines.": "\n" in pattern or r"\n" in pattern,
        r"`\|` matches a bar; write `|` for alternatives.": r"\|" in pattern,
        "Start with (?i) to ignore case.": not pattern.startswith("(?i"),
        "Ignored and secret files are searched only when `path` names them.": scope.root.is_dir(),
    }
    advice = (hint for hint, applies in hints.items() if applies)
    return " ".join([f"No line in {scope.where} matches `{one_line(valid_unicode(pattern))}`.", *advice])
