"""Applies the rules of a project's `.claude` settings, and an agent's limits, to a call."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from eca.config.tool_rules import ToolRule, rules_for
from eca.permissions.shell.invocations import Invocation, real_path, trace
from eca.permissions.shell.probe import Probe, ShellContext
from eca.permissions.shell.read_only import program_objection
from eca.permissions.shell.syntax import TooComplex
from eca.permissions.shell.wrappers import program, without_timers

_ONLY_NAME_FILES = {"echo", "printf", "ls", "test", "[", "stat", "cd"}
_WRITE_EVERY_ARGUMENT = {"rm", "rmdir", "mv", "tee", "touch", "truncate", "chmod", "shred", "unlink", "mkdir"}
_WRITE_LAST_ARGUMENT = {"cp", "ln", "install", "rsync"}
_IN_PLACE = re.compile(r"-[0-9Elanprsuwz]*i|--in-place")
_MAX_FILES_LOOKED_AT = 20_000


@dataclass(frozen=True)
class Subject:
    """What a call is about, as far as a rule can name it."""

    tool: str
    workspace: Path
    script: str | None = None
    paths: tuple[Path, ...] = ()
    name: str = ""  # an agent, a skill, or `domain:HOST`

    def restricted_by(self, rules: list[str]) -> str:
        """The first of these `deny` or `ask` rules that matches any part of the call, or "" if none does."""
        own = rules_for(self.tool, rules)
        if self.script is None:
            return next((rule.text for rule in own if any(self._matches(rule))), "")
        try:
            calls = trace(self.script, self.workspace)[0] if rules else []
        except TooComplex:
            return rules[0]  # the unread part could contain anything
        return next(self._restrictions_of_script(own, rules, calls), "")

    def is_allowed_by(self, rules: list[str]) -> bool:
        """Whether these rules cover every part of the call."""
        own = rules_for(self.tool, rules)
        if self.script is None:
            return bool(own) and all(map(any, zip(*map(self._matches, own), strict=True)))
        with suppress(TooComplex):
            calls, warning = trace(self.script, self.workspace)
            parts = (call for call in calls if not call.wrapped)
            return not warning and all(
                not any(_written_by_redirection(call)) and any(allows_part(rule, call) for rule in own)
                for call in parts
            )
        return False

    def _matches(self, rule: ToolRule) -> Iterable[bool]:
        return [rule.matches_path(path, self.workspace) for path in self.paths] or [rule.matches_text(self.name)]

    def _restrictions_of_script(self, own: list[ToolRule], rules: list[str], calls: list[Invocation]) -> Iterator[str]:
        spellings = [self.script or "", *(text for call in calls for text in _spellings(call))]
        yield from (rule.text for rule in own if any(map(rule.matches_text, spellings)))
        for rule in (each for each in rules_for("edit", rules) if each.pattern):
            if any(self._names(rule, call, _written(call)) or self._removes(rule, call) for call in calls):
                yield rule.text
        for rule in (each for each in rules_for("read", rules) if each.pattern):
            if any(self._names(rule, call, read_by(call)) or self._would_show(rule, call) for call in calls):
                yield rule.text

    def _names(self, rule: ToolRule, call: Invocation, words: Iterable[str]) -> bool:
        """Naming a folder counts if the rule covers all that is in it."""
        paths = filter(None, (real_path(call.folder, word) for word in words if word and "\n" not in word))
        return any(rule.matches_path(each, self.workspace) for path in paths for each in (path, path / "\ufffd"))

    def _removes(self, rule: ToolRule, call: Invocation) -> bool:
        """Whether the call removes or moves a folder that holds a file of the rule."""
        folders = filter(None, (real_path(call.folder, word) for word in _removed(call) if word and "\n" not in word))
        inside = (path for each in folders for path in islice(each.rglob("*"), _MAX_FILES_LOOKED_AT))
        return any(rule.matches_path(path, self.workspace) for path in inside)

    def _would_show(self, rule: ToolRule, call: Invocation) -> bool:
        context = ShellContext(self.workspace, lambda path: rule.matches_path(path, self.workspace))
        is_search = program(without_timers(call.args)) in ("git", "grep", "rg")
        return is_search and bool((objection := program_objection(call, Probe(context))) and objection.is_leak)


def allows_part(rule: ToolRule, call: Invocation) -> bool:
    return any(
        rule.matches_text(" ".join(call.assignments + words)) for words in (call.words, without_timers(call.words))
    )


def _spellings(call: Invocation) -> Iterator[str]:
    return map(" ".join, (call.assignments + call.words, call.words, call.args, (program(call.args), *call.args[1:])))


def read_by(call: Invocation) -> Iterator[str]:
    if program(call.args) not in _ONLY_NAME_FILES:
        yield from call.args[1:]
    yield from (target for operator, target in call.redirects if not operator.startswith("<<"))


def _written(call: Invocation) -> Iterator[str]:
    name, arguments = program(call.args), call.args[1:]
    is_in_place = name in ("sed", "perl") and any(map(_IN_PLACE.match, arguments))
    if name in _WRITE_EVERY_ARGUMENT or is_in_place or (name == "git" and arguments[:1] in (("rm",), ("mv",))):
        yield from arguments
    if name in _WRITE_LAST_ARGUMENT:
        yield from arguments[-1:]
    yield from _written_by_redirection(call)


def _removed(call: Invocation) -> tuple[str, ...]:
    name, arguments = program(call.args), call.args[1:]
    if name == "git" and arguments:
        name, arguments = arguments[0], arguments[1:]
    return {"rm": arguments, "mv": arguments[:-1]}.get(name, ())


def _written_by_redirection(call: Invocation) -> Iterator[str]:
    return (target for operator, target in call.redirects if ">" in operator and target not in ("/dev/null", "1", "2"))
