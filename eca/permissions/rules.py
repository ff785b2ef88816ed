"""Allow and deny rules. A rule is the first words of a command, and covers only that command, not a whole script."""

import re
import shlex
from collections.abc import Iterable
from functools import lru_cache

from eca.permissions.shell.invocations import Invocation
from eca.permissions.shell.parse import parse
from eca.permissions.shell.programs import PROGRAMS
from eca.permissions.shell.read_only import HARMLESS_ASSIGNMENT
from eca.permissions.shell.syntax import TooComplex
from eca.permissions.shell.words import UNKNOWN, VARIABLE, plain
from eca.permissions.shell.wrappers import SHELLS, WRAPPERS, Args, program, without_timers

_INTERPRETER = re.compile(r"(python|pypy|node|ruby|perl|php|lua|Rscript|java|tsx|ts-node)[\d.]*")
# A rule for one of these would allow far more than the user intends.
# The same goes for the programs that can be proved read-only, if the proof failed: a rule for `cat` would expose every
# secret, and a rule for `find` would allow every command.
_NEVER_SUGGESTED = re.compile(
    "rm|dd|shred|mv|cp|ln|tee|chmod|chown|p?kill|killall|su|ssh|scp|rsync|curl|wget|printenv|find|[gm]awk|"
    r"eval|source|\.|cd|pushd|popd|export|declare|local|set|unset|alias|trap|read|shopt|hash|echo|printf|test"
)
_WITH_SUBCOMMANDS = re.compile(
    "git|gh|p?npm|yarn|bun|deno|npx|uvx?|pip[3x]?|poetry|pdm|hatch|conda|cargo|rustup|go|dotnet|docker|podman|"
    "kubectl|helm|terraform|apt|apt-get|brew|gem|bundle|composer|mix|swift|systemctl"
)
# A rule for these could expose any secret or allow losing work: `git stash` also covers `git stash drop`.
_GIT_TOO_BROAD = re.compile(
    r"git ((diff|log|show|grep|blame|status|cat-file)( .*)?|stash|remote|branch|tag|reflog|submodule|notes|reset|push)",
    re.DOTALL,
)
_TAKES_A_COMMAND = {"run", "exec", "x", "dlx"}
# These are followed by a file, a package or an option. Any other program may have subcommands, nested to any depth.
_WITHOUT_SUBCOMMANDS = re.compile(
    r"(touch|mkdir|pytest|unittest|mypy|pyright|black|isort|flake8|pylint|tsc|eslint|prettier|jest|mocha|rspec|phpunit|"
    r"ctest|cc|gcc|g\+\+|clang|javac|rustc|gofmt|ruff (check|format)|git (add|commit|fetch|pull|merge|switch|mv)|"
    r"(cargo|go|dotnet|swift) (build|check|clippy|fmt|run|test|vet)|(p?npm|yarn|bun|pip3?) (add|ci|install|test)) "
)
_SUBCOMMAND = re.compile(r"[A-Za-z][\w:-]*")
_NAME = re.compile(r"[\w./][\w./:@+-]*")


def check_rule(rule: str) -> None:
    """Raise `ValueError` unless the rule is the start of one plain command."""
    if not rule.strip():
        raise ValueError("A rule cannot be empty. Give the words that a command begins with, such as `git status`.")
    if not _rule_words(rule):
        raise ValueError(
            f"The rule `{rule}` is not the start of one plain command. Give only words, such as `git status`: "
            "no operators, redirections, variables or open quotes."
        )


def allows(rule: str, call: Invocation) -> bool:
    return any(
        _matches(_significant_assignments(call.assignments) + words, rule)
        for words in (call.words, without_timers(call.words))
    )


def denies(rule: str, call: Invocation) -> bool:
    spellings = (call.assignments + call.words, call.words, call.args, (program(call.args), *call.args[1:]))
    return any(_matches(words, rule) for words in spellings)


def suggest(call: Invocation) -> str | None:
    """The rule that the user would expect "always allow this" to add, or None if no rule is safe to offer."""
    words = without_timers(call.words)
    if not (length := _prefix_length(words)) or not _NAME.fullmatch(words[0]):
        return None
    pairs = (each.partition("=") for each in _significant_assignments(call.assignments))
    rule = " ".join([*(f"{name}={shlex.quote(value)}" for name, _, value in pairs), shlex.join(words[:length])])
    return rule if "$" not in rule and rule.isprintable() and allows(rule, call) else None


def _prefix_length(words: Args) -> int:
    """How many leading words identify what a command does, or 0 if no short prefix is safe as a rule."""
    name = program(words)
    if (
        not name
        or name in WRAPPERS
        or name in PROGRAMS
        or (_NEVER_SUGGESTED.fullmatch(name) and _is_installed(words[0]))
    ):
        return 0
    if name in SHELLS or _INTERPRETER.fullmatch(name):
        if words[1:2] == ("-m",) and name not in SHELLS:
            return 2 + inner if (inner := _prefix_length(words[2:])) else 0
        is_script = len(words) > 1 and _NAME.fullmatch(words[1]) and not words[1].startswith("/dev/")
        return _length_with_subcommands(words, 2) if is_script else 0
    if known := _WITHOUT_SUBCOMMANDS.match(" ".join((name, *words[1:2], ""))):
        return known[0].count(" ")
    if _WITH_SUBCOMMANDS.fullmatch(name):
        if len(words) < 2 or words[1].startswith("-") or _GIT_TOO_BROAD.fullmatch(" ".join((name, *words[1:3]))):
            return 0
        if words[1] in _TAKES_A_COMMAND:
            return 2 + inner if (inner := _prefix_length(words[2:])) else 0
    return _length_with_subcommands(words, 1)


def _length_with_subcommands(words: Args, min_length: int) -> int:
    """The number of words up to the last possible subcommand, or 0 if one of them can run any other command."""
    length = max([min_length, *(at for at, word in enumerate(words, start=1) if _SUBCOMMAND.fullmatch(word))])
    last = words[length - 1]
    if any(word in SHELLS or word in WRAPPERS or _INTERPRETER.fullmatch(word) for word in words[min_length:length]):
        return 0
    # In `git remote -v` or `gh api repos/a/b`, the remaining words decide what the command does.
    rest_decides = last == "api" or any(word.startswith("-") for word in words[length : length + 1])
    return len(words) if rest_decides else length


def _is_installed(path: str) -> bool:
    """Whether a path names an installed program, as opposed to a script of the project such as `bin/test`."""
    return path.startswith("/") or "/" not in path


def _significant_assignments(assignments: Iterable[str]) -> Args:
    return tuple(each for each in assignments if not HARMLESS_ASSIGNMENT.match(each))


def _matches(words: Args, rule: str) -> bool:
    prefix = _rule_words(rule)
    return bool(prefix) and words[: len(prefix)] == prefix


@lru_cache(maxsize=1024)
def _rule_words(rule: str) -> Args:
    """The words of a rule, or an empty tuple if the rule is not valid."""
    try:
        script, warning = parse(rule)
    except TooComplex:
        return ()
    if warning or len(script) != 1 or script[0].redirects or script[0].blocks or script[0].then != ";":
        return ()
    assignments, words = script[0].assignments, script[0].words
    if any(word.scripts or UNKNOWN in word.text or VARIABLE in word.text for word in assignments + words):
        return ()
    return _significant_assignments(plain(word.text) for word in assignments) + tuple(
        plain(word.text) for word in words
    )
