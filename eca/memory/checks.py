"""Heuristics that tell from a command's text whether it runs checks, reads files or only lists them."""

import re

_SEPARATOR = re.compile(r"(&&|\|\||\|&|[;|\n]|(?<![<>])&(?!>))")
_COMMAND_PREFIX = re.compile(
    r"([({!] ?|(if|then|else|elif|do) |\w+=\S* |timeout \S+ |time |env |npx |bundle exec |(uv|poetry|pipenv|pdm) run )*"
)
_LISTER = re.compile(
    r"(cd|ls|pwd|tree|wc|stat|file|which|find(?!.* -(delete|exec))|rg --files|git (ls-files|status))(\s|$)"
)
_FILTER = re.compile(r"(head|tail|sort|uniq)( -\S+)*( \d+)?$")
_READER = re.compile(
    r"(cat|head|tail|nl|grep|rg|echo|printf|diff|sort|uniq|cut|true|sed -n|git (diff|log|show|grep|blame))(\s|$)"
)
_TEST_WORD = r"(?<![a-z])(run|py|unit|doc)?(test|spec)s?(?![a-z])"  # a whole word, so not `fetch_latest.py`
_TESTER = re.compile(
    r"(\S*/)?(py\.?test|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest)\b|"
    rf"(\S*/)?(python[\d.]*|node|bash|sh|ruby)( -\S+)* (\S*{_TEST_WORD}|\S+ test\b)|\./\S*{_TEST_WORD}|"
    r"(\S*/)?(make|npm|yarn|pnpm|bun|deno|cargo|go|mvnw?|gradlew?|dotnet|mix|rake|swift|node)( run| -\S+)* (--)?test"
)
_CHECKER = re.compile(
    r"(\S*/)?(python[\d.]* -m )?(mypy|pyright|tsc|eslint|flake8|pylint|ruff check)\b|make$|"
    r"\./\S*(?<![a-z])(check|lint|verify)s?(?![a-z])|"
    r"(make|npm|yarn|pnpm|cargo|go|mvnw?|gradlew?|dotnet)( run)? (check|lint|build|vet|clippy|verify|typecheck)"
)
_NO_RUN = re.compile(r" --(version|help|collect-only|fix)\b")
_REDIRECT = re.compile(r">(?!&|\s*/dev/null)")
_INNER_SHELL = re.compile(r"""(?:\S*/)?(?:ba|z|da)?sh -\w*c (['"])(.*?)\1""", re.DOTALL)
_CANNOT_FAIL = re.compile(r"(echo|printf|true|:|exit 0|sleep|cd|tee|tail|head|cat|fi|done|[})])?([\s)]|$)")
_PROPAGATES_FAILURE = re.compile(r"exit(?! 0)\b|false\b|(\[\[?|test) .*(\$\?|PIPESTATUS)")
SHOWS_FAILURES = re.compile(r"^FAILED\b|^--- FAIL|\b[1-9]\d* (failed|failing)\b", re.MULTILINE)


def runs_tests(command: str) -> bool:
    return any(_TESTER.match(part) and not _NO_RUN.search(part) for part in _simple_commands(command))


def is_check(command: str) -> bool:
    """Whether a command runs tests, a linter, a type checker or a build."""
    return any(map(_is_simple_check, _simple_commands(command)))


def hides_failure(command: str, *, pipefail: bool = False) -> bool:
    """Whether a command can exit with 0 although its last check failed.

    Examples are `pytest || true` and `pytest; echo done`.
    """
    if any(hides_failure(inner[2]) for inner in _INNER_SHELL.finditer(command)):
        return True
    pieces = _commands_and_operators(command)
    fallible = [n for n in range(0, len(pieces), 2) if not _CANNOT_FAIL.match(pieces[n])]
    last = max([n for n in fallible if _is_simple_check(pieces[n])] or fallible, default=None)
    if last is None or any(map(_PROPAGATES_FAILURE.match, pieces[last + 2 :: 2])):
        return False
    safe = {"&&"} | ({"|", "|&"} if pipefail or "pipefail" in command else set())
    safe |= {";", "\n"} if re.search(r"\bset -\w*e", command) else set()
    after = zip(pieces[last + 1 :: 2], pieces[last + 2 :: 2], strict=True)
    return any(
        operator not in safe and (operator == "&" or part not in ("", "}", ")", "fi")) for operator, part in after
    )


def only_prints(command: str) -> bool:
    """Whether a command consists only of parts that check nothing, such as `echo`, `cat` and `true`."""
    return all(map(_CANNOT_FAIL.match, _simple_commands(command)))


def may_change(command: str) -> bool:
    """Whether a command could change a file. If it includes checks, only what follows the last one counts."""
    for part in reversed(_simple_commands(command)):
        if _is_simple_check(part):
            return False
        if _REDIRECT.search(part) or not (_LISTER.match(part) or _READER.match(part)):
            return True
    return False


def only_lists(command: str) -> bool:
    """Whether a command only lists files, without showing their content."""
    return all(_LISTER.match(part) or _FILTER.match(part) for part in _simple_commands(command))


def _is_simple_check(part: str) -> bool:
    return bool(_TESTER.match(part) or _CHECKER.match(part)) and not _NO_RUN.search(part)


def _simple_commands(command: str) -> list[str]:
    return list(filter(None, _commands_and_operators(command)[::2]))


def _commands_and_operators(command: str) -> list[str]:
    """Split a command line into simple commands (at even indexes) and the operators between them (at odd indexes)."""
    plain = re.sub(r"(?s)<<-?\s*['\"]?(\w+)['\"]?([^\n]*).*?\n\1\b", r"\2", command)  # a here-document is data
    plain = _INNER_SHELL.sub(r"\2", plain)
    pieces = _SEPARATOR.split(re.sub(r"'[^']*'|\"[^\"]*\"", "''", plain.replace("\\\n", " ")))
    return [piece if n % 2 else _COMMAND_PREFIX.sub("", piece.strip(), count=1) for n, piece in enumerate(pieces)]
