"""The verdict on a whole script, from the verdicts on its calls."""

from collections.abc import Sequence
from dataclasses import dataclass

from eca.config.options import Guard
from eca.core.text import one_line
from eca.permissions.guard import blocked
from eca.permissions.rules import allows, denies, suggest
from eca.permissions.shell.invocations import Invocation, trace
from eca.permissions.shell.probe import Place, Probe
from eca.permissions.shell.read_only import program_objection, redirect_objection
from eca.permissions.shell.syntax import TooComplex
from eca.permissions.shell.wrappers import without_timers


@dataclass(frozen=True)
class Judgement:
    forbidden: str  # a sentence saying why the guard or a deny rule refuses the script, else ""
    reads_only: bool  # it provably changes nothing, and reads only what is in the workspace and not private
    allowed: bool  # every part is provably read-only or covered by an allow rule
    reason: str  # when not `reads_only`, a sentence on the first part that is not
    rules: list[str]  # the allow rules that would make it `allowed`; empty if no sensible ones can
    git_leak: str = ""  # a sentence on a private file that git would show, if no rule allows that


def judge(script: str, place: Place, *, allow: Sequence[str], deny: Sequence[str], guard: Guard) -> Judgement:
    try:
        calls, doubt = trace(script, place.workspace)
    except TooComplex as limit:
        # What was not read could hold anything, so it passes neither a guard nor a deny rule.
        reason = f"The command {limit}, which is too much to check."
        return Judgement(f"{reason} Split it up." if deny or guard != "off" else "", False, False, reason, [])

    reason, git_leak, probe = doubt, "", Probe(place)
    # What is said against each part that no rule covers, and the rule that would cover it.
    needs: list[tuple[str, str | None]] = [(doubt, None)] if doubt else []
    for call in (call for call in calls if not call.wrapped):
        of_program, of_redirects = program_objection(call, probe), redirect_objection(call, place)
        reason = reason or (of_program.text if of_program else of_redirects)
        command = without_timers(call.args)[:2]
        probe.follows_git_add |= command == ("git", "add")
        if of_program and not any(allows(rule, call) for rule in allow):
            needs.append((of_program.text, None if of_program.is_leak else suggest(call)))
            if of_program.is_leak and command[0] == "git":
                git_leak = f"{of_program.text} Leave that file out, as in `git diff -- . ':!FILE'`."
        if of_redirects:
            needs.append((of_redirects, None))

    forbidden = next(filter(None, (_refusal(call, place, deny, guard) for call in calls)), "")
    wanted = list(dict.fromkeys(rule for _, rule in needs))
    rules = [] if forbidden or None in wanted else list(filter(None, wanted))
    if not forbidden and needs and guard == "allowlist":
        forbidden = f"The command guard lets only read-only and allowed commands run. {needs[0][0]}"
    return Judgement(forbidden, reads_only=not reason, allowed=not needs, reason=reason, rules=rules, git_leak=git_leak)


def _refusal(call: Invocation, place: Place, deny: Sequence[str], guard: Guard) -> str:
    if rule := next((rule for rule in deny if denies(rule, call)), None):
        return f"The deny rule `{rule}` refuses `{one_line(call.source, 60)}`."
    if guard != "off" and (harm := blocked(call, place.workspace)):
        return f"The command guard refuses `{one_line(call.source, 60)}`: it {harm}."
    return ""
