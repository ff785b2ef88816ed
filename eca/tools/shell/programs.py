"""The programs that are known only to read, each with the options that keep it so. Any other option is unproved.

In a list of options, `-abc` is three flags, `-n=` takes a value, `-f<` takes a path and `-e!` takes the pattern or
script. A long flag may carry `=value`, and `-#` stands for a number as in `head -5`. Left out on purpose are options
that write, run a program, read the names of files from a file, or follow links while descending.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from eca.tools.shell.scripts import awk_only_reads, sed_only_reads


@dataclass(frozen=True)
class Program:
    options: str = ""
    script: Callable[[str], bool] | None = None  # checks the first operand, if that is a pattern or a script
    takes_paths: bool = True
    max_operands: int | None = None

    def paths(self, args: Sequence[str]) -> list[str] | None:
        """The paths that it reads when given these arguments, or None if it may do more than read."""
        if (parsed := self._parse(args)) is None:
            return None
        operands, paths, scripts = parsed
        if self.script and not scripts:
            scripts, operands = operands[:1], operands[1:]
        if self.script and not all(map(self.script, scripts)):
            return None
        if self.max_operands is not None and len(operands) > self.max_operands:
            return None
        return paths + operands if self.takes_paths else paths

    def _parse(self, args: Sequence[str]) -> tuple[list[str], list[str], list[str]] | None:
        values: dict[str, list[str]] = {"operand": [], "<": [], "!": [], "=": []}
        rest = list(reversed(args))
        while rest:
            arg = rest.pop()
            if arg == "--":
                values["operand"] += reversed(rest)
                break
            if arg == "-" or not arg.startswith("-"):
                values["operand"].append(arg)
                continue
            kind, value = self._option(arg)
            if kind is None or (kind and value is None and not rest):
                return None
            if kind:
                values[kind].append(rest.pop() if value is None else value)
        return values["operand"], values["<"], values["!"]

    def _option(self, arg: str) -> tuple[str | None, str | None]:
        """The kind of value that an option takes (None for an unknown option), and the value if it is attached."""
        if arg.startswith("--"):
            name, equals, value = arg.partition("=")
            return self._kinds.get(name), value if equals else None
        for at, letter in enumerate(arg[1:], start=2):
            if (kind := self._kinds.get("-#" if letter.isdigit() else f"-{letter}")) != "":
                return kind, arg[at:] or None
        return "", None

    @cached_property
    def _kinds(self) -> dict[str, str]:
        kinds: dict[str, str] = {}
        for dashes, name, kind in re.findall(r"(--?)([\w#-]+)([=<!]?)", self.options):
            kinds |= {dashes + each: kind for each in ([name] if dashes == "--" else name)}
        return kinds


def _any_pattern(_: str) -> bool:
    return True


_MATCHING = """-ABCm= -e! --regexp! --after-context= --before-context= --context= --max-count= --count --ignore-case
    --line-number --invert-match --word-regexp --fixed-strings --only-matching --files-with-matches --quiet --text
    --files-without-match --with-filename --no-filename --no-messages --null"""
_GREP = Program(
    f"""{_MATCHING} -abcEFGHhIiLlnoPqrsTUvwxZz# --recursive --extended-regexp --perl-regexp --color --colour
    --include< --exclude= --exclude-dir= --binary-files= --line-buffered""",
    _any_pattern,
)
_HEAD = Program("-qvz# -cn= --bytes= --lines= --quiet")
_TEXT = Program(takes_paths=False)

PROGRAMS = {
    **dict.fromkeys(["grep", "egrep", "fgrep"], _GREP),
    **dict.fromkeys(["head", "tail"], _HEAD),
    **dict.fromkeys(["md5sum", "sha1sum", "sha256sum", "sha512sum", "cksum", "rev", "tac"], Program()),
    **dict.fromkeys(["true", "false", ":", "sleep", "dirname", "basename", "whoami", "nproc", "exit"], _TEXT),
    "awk": Program("-Fv=", awk_only_reads),
    "cat": Program("-AbEensTtuv --number --show-all"),
    "cmp": Program("-bls"),
    "column": Program("-t -s="),
    "comm": Program("-#"),
    "cut": Program("-s -bcdf= --complement --delimiter= --fields= --characters="),
    "date": Program("-uR --utc", takes_paths=False, max_operands=0),
    "diff": Program("-abBciNpqsuwy -UW= --brief --unified --color --side-by-side --strip-trailing-cr"),
    "du": Program("-abchkmsx -d= --max-depth= --exclude= --apparent-size"),
    "file": Program("-bi --brief --mime --mime-type --mime-encoding"),
    "fold": Program("-bs -w="),
    "hexdump": Program("-bcCdovx -ns="),
    "ls": Program("-aAcCdFGghiklmnopQRrSstUuvXx# --all --almost-all --color --group-directories-first --full-time"),
    "nl": Program("-p -binsvw="),
    "od": Program("-abcdovx -AjNt="),
    "paste": Program("-s -d="),
    "pwd": Program("-LP", takes_paths=False),
    "readlink": Program("-efmn"),
    "realpath": Program("-ems"),
    "rg": Program(
        f"""{_MATCHING} -acFHIilNnoPqSsUuvwx -MTt= -g< --glob< --type= --type-not= --max-depth= --max-columns=
        --color= --sort= --smart-case --multiline --hidden --no-ignore --heading --no-heading --column --json
        --vimgrep""",
        _any_pattern,
    ),
    "sed": Program("-Enrsuz -e! --expression! --quiet --silent --regexp-extended", sed_only_reads),
    "seq": Program("-w -s=", takes_paths=False),
    "sort": Program("-bdfghMnRrsuVz -kt= --reverse --unique --numeric-sort --key="),
    "stat": Program("-Lt -c= --format= --printf="),
    "tr": Program("-cCdst", takes_paths=False),
    "tree": Program("-adfFhips -LIP= --dirsfirst --noreport --gitignore --prune"),
    "type": Program("-apPt", takes_paths=False),
    "uname": Program("-amnoprsv", takes_paths=False),
    "uniq": Program("-cdiu -fsw= --count", max_operands=1),  # a second operand is written to
    "wc": Program("-cLlmw --bytes --chars --lines --words"),
    "which": Program("-a", takes_paths=False),
}

_HISTORY = Program(
    """-abMpRsuwz# -nGS= --cached --staged --stat --shortstat --numstat --summary --name-only --name-status --patch
    --no-patch --check --color --no-color --word-diff --unified --diff-filter --exit-code --quiet --no-ext-diff
    --ignore-all-space --oneline --graph --decorate --all --follow --reverse --merges --no-merges --first-parent
    --abbrev-commit --date --pretty --format --max-count= --author= --grep= --since= --until= --after= --before=
    -i -U"""
)
GIT = {
    **dict.fromkeys(["diff", "log", "show"], _HISTORY),
    "blame": Program("-elsw -L= --porcelain --line-porcelain --date="),
    "branch": Program("-arv --all --remotes --list --show-current --no-color", max_operands=0),
    "describe": Program("--tags --always --long --abbrev"),
    "grep": Program(f"{_MATCHING} -acEFGHhIiLlnoPpqvWw --cached --name-only --color", _any_pattern),
    "ls-files": Program("-cdmosz --cached --deleted --modified --others --stage --exclude-standard"),
    "ls-tree": Program("-dlrt --name-only"),
    "merge-base": Program("--is-ancestor"),
    "rev-list": Program("-n= --count --all --max-count="),
    "rev-parse": Program("--abbrev-ref --short --verify --show-toplevel --is-inside-work-tree"),
    "status": Program("-bsuvnoz --short --branch --porcelain --untracked-files --ignored"),
    "tag": Program("-l --list", max_operands=0),
}

# `find` and `test` take expressions, so each of their operators is listed whole, with whether an argument follows.
FIND = {
    **dict.fromkeys("( ) ! -a -and -o -or -not -print -print0 -ls -prune -quit -empty -depth -xdev".split(), False),
    **dict.fromkeys("-executable -readable -writable -true -false".split(), False),
    **dict.fromkeys("-name -iname -path -ipath -wholename -regex -iregex -regextype -type -printf".split(), True),
    **dict.fromkeys("-maxdepth -mindepth -size -mtime -mmin -perm -user".split(), True),
}
TEST = set("-d -e -f -h -L -n -r -s -w -x -z -a -o -eq -ne -lt -le -gt -ge -nt -ot".split())
