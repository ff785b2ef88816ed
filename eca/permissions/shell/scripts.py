"""Proofs that a sed or awk script only prints. Both languages can also write files and run commands."""

import re


def _regex(delimiter: str) -> str:
    """A pattern for a sed regex. It rejects the delimiter inside brackets, where versions of sed disagree about it."""
    bracket = rf"\[\^?+\]?+(?:\[:\w+:\]|\\?+(?!{delimiter})[^]\[\n\\]|\\\\)*+\]"
    return rf"(?:\\.|{bracket}|(?!{delimiter})[^\\\[\n])*+"


_ADDRESS = rf"(?:[+~]?\d+(?:~\d+)?|\$|/{_regex('/')}/I?)"
_SUBSTITUTE = rf"s(?P<d>[/|#@,!%]){_regex('(?P=d)')}(?P=d)(?:\\.|(?!(?P=d))[^\\\n])*+(?P=d)[gpiI\d]*+"
_SED_COMMAND = re.compile(
    rf"[\s;]*+(?:{_ADDRESS}(?: *+, *+{_ADDRESS})?)? *+!? *+"
    rf"(?:\{{|(?:[pPdDnNgGhHxlqQ=}}]|{_SUBSTITUTE}) *+(?=[;\n}}]|\Z))[\s;]*+",
    re.ASCII,
)
_AWK_EFFECTS = re.compile(r"system|getline|extension|ARG[CV]|ENVIRON|SYMTAB|[|@]|\\\n")


def sed_only_reads(script: str) -> bool:
    at = 0
    while command := _SED_COMMAND.match(script, at):
        at = command.end()
    return at == len(script)


def awk_only_reads(script: str) -> bool:
    """Whether an awk script only prints. A `>` before the first `print` is a comparison, not a redirection."""
    return not _AWK_EFFECTS.search(script.replace("||", " ")) and ">" not in script.partition("print")[2]
