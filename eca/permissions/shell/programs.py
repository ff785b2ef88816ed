"""The programs that are known to be read-only, each with its safe options, in the notation of the `options` module.

Options are deliberately left out if they write, run a program, read file names from a file, or follow links while
descending into a folder.
"""

import re

from eca.permissions.shell.options import Program
from eca.permissions.shell.scripts import awk_only_reads, sed_only_reads


def _any_pattern(_: str) -> bool:
    return True


_MATCHING = """-ABCm= -e! --regexp! --after-context= --before-context= --context= --max-count= --count --ignore-case
    --line-number --invert-match --word-regexp --fixed-strings --only-matching --files-with-matches --quiet --text
    --files-without-match --with-filename --no-filename --no-messages --null"""
_GREP = Program(
    f"""{_MATCHING} -abcEFGHhIiLlnoPqrsTUvwxZz# --recursive --extended-regexp --perl-regexp --color --colour
    --include= --exclude= --exclude-dir= --binary-files= --line-buffered""",
    _any_pattern,
    takes_late_options=True,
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
        f"""{_MATCHING} -acFHIilNnoPqSsUuvwx -gMTt= --glob= --type= --type-not= --max-depth= --max-columns=
        --color= --sort= --smart-case --multiline --hidden --no-ignore --heading --no-heading --column --json
        --vimgrep""",
        _any_pattern,
        takes_late_options=True,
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
RG_FILES = Program("--hidden --no-ignore -gTt= --glob= --type= --max-depth= --sort=")

_HISTORY = Program(
    """-abipRsuwz# -MU? -nGS= --cached --staged --stat --shortstat --numstat --summary --name-only --name-status --patch
    --no-patch --check --color --no-color --word-diff --unified --diff-filter= --exit-code --quiet --no-ext-diff
    --ignore-all-space --oneline --graph --decorate --all --follow --reverse --merges --no-merges --first-parent
    --abbrev-commit --date= --pretty --format --max-count= --author= --grep= --since= --until= --after= --before="""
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

# `find` and `test` take expressions, whose operators are whole words.
FIND = re.compile(r"[()!]|-(a|and|o|or|not|true|false|print0?|ls|prune|quit|empty|depth|xdev|executable|readable)")
FIND_WITH_VALUE = re.compile(
    r"-(i?(name|path|wholename|regex)|regextype|type|printf|m(ax|in)depth|size|m(time|min)|perm)"
)
TEST = re.compile(r"-([adefhLnorswxz]|eq|ne|[lg][te]|[no]t)")
