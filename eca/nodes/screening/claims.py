"""Registers the model's claim that it has finished."""

from typing import Literal

from eca.core.state import Claim, HookEvent, Mode, Ruling, State
from eca.nodes.context import RunContext
from eca.nodes.effects.background import record_background_changes
from eca.nodes.effects.hook_input import hooks_for
from eca.nodes.screening.approvals import approval_for_check
from eca.permissions.calls import Permission


def register_claim(claim: Claim, state: State, run: RunContext) -> None:
    """Put the claim in the state, and update the fields that decide whether the check has to run."""
    record_background_changes(state, run)
    task = state.task
    task.claim, task.check = claim, run.options.verify or task.check
    task.tests = run.options.tests or task.tests
    task.must_check = must_check(state, run)
    task.hook = stop_if_hooked(state, run)


def stop_if_hooked(state: State, run: RunContext) -> HookEvent | None:
    return "Stop" if hooks_for("Stop", state, run) and not state.task.phases_left else None


def must_check(state: State, run: RunContext) -> bool:
    """Whether the check has to run even if nothing changed."""
    options = run.options
    return state.task.must_check and options.mode is Mode.CODE and bool(options.verify or options.expects_failure)


def new_commands(state: State, run: RunContext) -> dict[Literal["check", "tests"], str]:
    """The commands that the claim names and that need permission. The user's own, and those allowed before, do not."""
    task, commands = state.task, dict[Literal["check", "tests"], str]()
    assert task.claim
    if not run.options.verify and task.claim.command not in ("", task.check):
        commands["check"] = task.claim.command
    # Wider tests that have found a regression cannot be swapped for ones that do not.
    is_settled = run.options.tests or "broken" in task.reminded or run.options.expects_failure
    if not is_settled and task.claim.tests not in ("", task.tests):
        commands["tests"] = task.claim.tests
    return commands


def rule_on_check(permission: Permission, state: State, run: RunContext) -> Ruling:
    """Accept the claim's new commands, or wait for their approval."""
    task, commands = state.task, new_commands(state, run)
    if permission.needs_approval:
        task.waiting = approval_for_check(commands.get("check"), commands.get("tests"), permission, task.proof)
        return Ruling.APPROVE
    accept_commands(state, run)
    return Ruling.SUBMIT


def accept_commands(state: State, run: RunContext) -> None:
    task, commands = state.task, new_commands(state, run)
    task.check, task.tests = commands.get("check", task.check), commands.get("tests", task.tests)
