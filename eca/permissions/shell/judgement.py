"""Judging a whole script, by combining the verdicts on its calls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from eca.config.options import Guard
from eca.core.text import one_line
from eca.permissions.guard import blocklist_reason
from eca.permissions.rules import allows, denies, suggest
from eca.permissions.shell.invocations import Invocation, trace
from eca.permissions.shell.probe import Probe, ShellContext
from eca.permissions.shell.read_only import program_objection, redirect_objection
from eca.permissions.shell.syntax import TooComplex
from eca.permissions.shell.wrappers import without_timers


@dataclass(frozen=True)
class Judgement:
    forbidden: str  # a sentence saying why the guard or a deny rule refuses the script, else ""
    reads_only: bool  # it provably changes nothing, and reads only what is in the workspace and not private
    allowed: bool  # every part is provably read-only or covered by an allow rule
    reason: str  # if not `reads_only`, a sentence about the first part that is not read-only
    rules: list[str]  # the allow rules that would make the script `allowed`; empty if no safe rule would
    git_leak: str = ""  # a sentence about a private file that git would show, unless a rule allows the call


def judge(
    script: str,
    context: ShellContext,
    *,
    allow: Sequence[str],
    deny: Sequence[str],
    guard: Guard,
    is_allowed: Callable[[Invocation], bool] = lambda call: False,
) -> Judgement:
    """`is_allowed` says whether a rule other than those in `allow` covers a part."""
    try:
        calls, warning = trace(script, context.workspace)
    except TooComplex as limit:
        # The unread part could contain anything, so the script passes neither a guard nor a deny rule.
        reason = f"The command {limit}, which is too much to check."
        return Judgement(f"{reason} Split it up." if deny or guard != "off" else "", False, False, reason, [])

    reason, git_leak, probe = warning, "", Probe(context)
    # For each part that no rule covers: why it needs approval, and the rule that would cover it.
    uncovered: list[tuple[str, str | None]] = [(warning, None)] if warning else []
    for call in (call for call in calls if not call.wrapped):
        program_problem, redirect_problem = program_objection(call, probe), redirect_objection(call, context)
        reason = reason or (program_problem.text if program_problem else redirect_problem)
        command = without_timers(call.args)[:2]
        probe.follows_git_add |= command == ("git", "add")
        if program_problem and not (is_allowed(call) or any(allows(rule, call) for rule in allow)):
            uncovered.append((program_problem.text, None if program_problem.is_leak else suggest(call)))
            if program_problem.is_leak and command[0] == "git":
                git_leak = f"{program_problem.text} Leave that file out, as in `git diff -- . ':!FILE'`."
        if redirect_problem:
            uncovered.append((redirect_problem, None))

    forbidden = next(filter(None, (_refusal(call, context, deny, guard) for call in calls)), "")
    wanted = list(dict.fromkeys(rule for _, rule in uncovered))
    rules = [] if forbidden or None in wanted else list(filter(None, wanted))
    if not forbidden and uncovered and guard == "allowlist":
        forbidden = f"The command guard lets only read-only and allowed commands run. {uncovered[0][0]}"
    return Judgement(
        forbidden, reads_only=not reason, allowed=not uncovered, reason=reason, rules=rules, git_leak=git_leak
    )


def _refusal(call: Invocation, context: ShellContext, deny: Sequence[str], guard: Guard) -> str:
    if rule := next((rule for rule in deny if denies(rule, call)), None):
        return f"The deny rule `{rule}` refuses `{one_line(call.source, 60)}`."
    if guard != "off" and (danger := blocklist_reason(call, context.workspace)):
        return f"The command guard refuses `{one_line(call.source, 60)}`: it {danger}."
    return ""
