"""Allow and deny rules. A rule is the words that a command begins with, and it speaks for that one command."""

import re
import shlex
from functools import lru_cache

from eca.tools.shell.parse import parse
from eca.tools.shell.programs import PROGRAMS
from eca.tools.shell.proof import HARMLESS_ASSIGNMENT
from eca.tools.shell.syntax import TooComplex
from eca.tools.shell.trace import Call
from eca.tools.shell.words import UNKNOWN, VARIABLE, plain
from eca.tools.shell.wrappers import SHELLS, WRAPPERS, Args, program, without_timers

_INTERPRETER = re.compile(r"(python|pypy|node|ruby|perl|php|lua|Rscript|java|tsx|ts-node)[\d.]*")
# A rule for one of these would allow far more than a person has in mind. Those that can be proved read-only are here
# because they were not this time: a rule for `cat` would open every secret, and one for `find` every command.
_NEVER_SUGGESTED = {*WRAPPERS, *PROGRAMS, *"""
    rm dd shred mv cp ln tee chmod chown kill pkill killall su ssh scp rsync curl wget env printenv eval source . cd
    pushd popd export declare local set unset alias trap read shopt hash echo printf test [ [[ find gawk
""".split()}  # fmt: skip
_WITH_SUBCOMMANDS = set("""
    git gh npm pnpm yarn bun deno npx uvx pip pip3 pipx uv poetry pdm hatch conda cargo rustup go dotnet docker podman
    kubectl helm terraform apt apt-get brew gem bundle composer mix swift systemctl
""".split())  # fmt: skip
_TAKES_A_COMMAND = {"run", "exec", "x", "dlx", "compose", "tool"}
_NAME = re.compile(r"[\w./][\w./:@+-]*")


def check_rule(rule: str) -> None:
    """Raise `ValueError` unless the rule is the start of one plain command."""
    if not rule.strip():
        raise ValueError("A rule cannot be empty. Give the words that a command begins with, such as `git status`.")
    if not _words(rule):
        raise ValueError(
            f"The rule `{rule}` is not the start of one plain command. Give only words, such as `git status`: "
            "no operators, redirections, variables or open quotes."
        )


def allows(rule: str, call: Call) -> bool:
    return any(_begins(_assignments(call) + words, rule) for words in (call.words, without_timers(call.words)))


def denies(rule: str, call: Call) -> bool:
    spellings = (call.assignments + call.words, call.words, call.args, (program(call.args), *call.args[1:]))
    return any(_begins(words, rule) for words in spellings)


def suggest(call: Call) -> str | None:
    """The rule that a person would expect "always allow this" to add."""
    words = without_timers(call.words)
    if not (length := _telling_words(words)) or not all(map(_NAME.fullmatch, words[:1] + words[length - 1 : length])):
        return None
    assignments = [f"{name}={shlex.quote(value)}" for name, _, value in (a.partition("=") for a in _assignments(call))]
    rule = " ".join([*assignments, shlex.join(words[:length])])
    return rule if "$" not in rule and allows(rule, call) else None


def _telling_words(words: Args) -> int:
    """How many of the first words say what a command does, or 0 if no few of them do."""
    name = program(words)
    if not name or name in _NEVER_SUGGESTED:
        return 0
    if name in SHELLS or _INTERPRETER.fullmatch(name):
        if words[1:2] == ("-m",) and name not in SHELLS:
            return 2 + inner if (inner := _telling_words(words[2:])) else 0
        return 2 if len(words) > 1 and not words[1].startswith("/dev/") else 0
    if name not in _WITH_SUBCOMMANDS:
        return 1
    if len(words) < 2 or words[1].startswith("-"):
        return 0
    if words[1] in _TAKES_A_COMMAND and name not in ("cargo", "go", "dotnet"):
        return 2 + inner if (inner := _telling_words(words[2:])) else 0
    return 2


def _assignments(call: Call) -> Args:
    return tuple(each for each in call.assignments if not HARMLESS_ASSIGNMENT.match(each))


def _begins(words: Args, rule: str) -> bool:
    prefix = _words(rule)
    return bool(prefix) and words[: len(prefix)] == prefix


@lru_cache(maxsize=1024)
def _words(rule: str) -> Args:
    """The words of a rule, or none if it is not valid."""
    try:
        script, doubt = parse(rule)
    except TooComplex:
        return ()
    if doubt or len(script) != 1 or script[0].redirects or script[0].blocks or script[0].then != ";":
        return ()
    words = script[0].assignments + script[0].words
    if any(word.scripts or UNKNOWN in word.text or VARIABLE in word.text for word in words):
        return ()
    spelled = [plain(word.text) for word in words]
    return tuple(
        word
        for at, word in enumerate(spelled)
        if at >= len(script[0].assignments) or not HARMLESS_ASSIGNMENT.match(word)
    )
