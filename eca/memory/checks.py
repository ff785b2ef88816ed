"""Telling from a command's words whether it checks the work, or only looks. eca's own gate needs neither guess."""

import re

_SEPARATOR = re.compile(r"&&|\|\||[;|\n]")
_READER = re.compile(
    r"(cd|ls|cat|head|tail|nl|wc|grep|rg|tree|pwd|echo|printf|which|stat|file|diff|sort|uniq|cut|true|sed -n|"
    r"find(?!.* -(delete|exec))|git (status|diff|log|show|grep|blame|ls-files))(\s|$)"
)
_HANDLER = re.compile(r"(rm|mv|cp|mkdir|touch|chmod|sed|tee|git|pip3?|curl|wget|apt(-get)?|vim?|nano)\s|.* install\b")
_RUNNER = re.compile(
    r"tests?(\b|_)|\b(check|lint|verify|build|make|tox|nox|jest|mocha|rspec|phpunit|mypy|pyright|tsc|eslint|clippy)\b"
)
_REDIRECT = re.compile(r">(?!&|\s*/dev/null)")


def is_check(command: str) -> bool:
    first_line = command.strip().partition("\n")[0]
    parts = (part for part in _parts(first_line) if not _READER.match(part) and not _HANDLER.match(part))
    return "<<" not in first_line and any(_RUNNER.search(part) for part in parts)


def only_looks(command: str) -> bool:
    return not _REDIRECT.search(command) and all(_READER.match(part) for part in _parts(command))


def _parts(command: str) -> list[str]:
    unquoted = re.sub(r"'[^']*'|\"[^\"]*\"", "''", command)
    return [part.strip() for part in _SEPARATOR.split(unquoted) if part.strip()]
