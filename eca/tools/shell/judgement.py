"""The verdict on a whole script, from the verdicts on its calls."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from eca.core.text import one_line
from eca.tools.shell.guard import blocked
from eca.tools.shell.proof import Place, program_objection, redirect_objection
from eca.tools.shell.rules import allows, denies, suggest
from eca.tools.shell.syntax import TooComplex
from eca.tools.shell.trace import Call, trace

Guard = Literal["off", "blocklist", "allowlist"]


@dataclass(frozen=True)
class Judgement:
    forbidden: str  # a sentence saying why the guard or a deny rule refuses the script, else ""
    reads_only: bool  # it provably changes nothing, and reads only what is in the workspace and not private
    allowed: bool  # every part is provably read-only or covered by an allow rule
    reason: str  # when not `reads_only`, a sentence on the first part that is not
    rules: list[str]  # the allow rules that would make it `allowed`; empty if no sensible ones can


def judge(script: str, place: Place, *, allow: Sequence[str], deny: Sequence[str], guard: Guard) -> Judgement:
    try:
        calls, doubt = trace(script, place.workspace)
    except TooComplex as limit:
        # What was not read could hold anything, so it passes neither a guard nor a deny rule.
        reason = f"The command {limit}, which is too much to check."
        return Judgement(f"{reason} Split it up." if deny or guard != "off" else "", False, False, reason, [])

    objections = [doubt]
    wanted: list[str | None] = [None] if doubt else []  # for each uncovered part, the rule that would cover it
    for call in (call for call in calls if not call.wrapped):
        if objection := program_objection(call, place):
            objections.append(objection)
            if not any(allows(rule, call) for rule in allow):
                wanted.append(suggest(call))
        if objection := redirect_objection(call, place):
            objections.append(objection)
            wanted.append(None)

    reason = next(filter(None, objections), "")
    forbidden = next(filter(None, (_refusal(call, place, deny, guard) for call in calls)), "")
    if not forbidden and wanted and guard == "allowlist":
        forbidden = f"The command guard lets only read-only and allowed commands run. {reason}"
        rules = wanted
    else:
        rules = [] if forbidden else wanted
    return Judgement(forbidden, not reason, not wanted, reason, [*dict.fromkeys(filter(None, rules))] * all(rules))


def _refusal(call: Call, place: Place, deny: Sequence[str], guard: Guard) -> str:
    if rule := next((rule for rule in deny if denies(rule, call)), None):
        return f"The deny rule `{rule}` refuses `{one_line(call.source, 60)}`."
    if guard != "off" and (harm := blocked(call, place.workspace)):
        return f"The command guard refuses `{one_line(call.source, 60)}`: it {harm}."
    return ""
