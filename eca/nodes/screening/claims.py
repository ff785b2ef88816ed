"""Registers the model's claim that it has finished."""

from typing import Literal

from eca.core.state import Claim, Mode, State
from eca.nodes.context import RunContext
from eca.nodes.effects.background import record_background_changes


def register_claim(claim: Claim, state: State, run: RunContext) -> None:
    """Put the claim in the state, and update the fields that decide whether the check has to run."""
    record_background_changes(state, run)
    task = state.task
    task.claim, task.check = claim, run.options.verify or task.check
    task.tests = run.options.tests or task.tests
    task.must_check &= run.options.mode is Mode.CODE and bool(run.options.verify)


def new_commands(state: State, run: RunContext) -> dict[Literal["check", "tests"], str]:
    """The commands that the claim names and that need permission. The user's own, and those allowed before, do not."""
    task, commands = state.task, dict[Literal["check", "tests"], str]()
    assert task.claim
    if not run.options.verify and task.claim.command not in ("", task.check):
        commands["check"] = task.claim.command
    # Wider tests that have found a regression cannot be swapped for ones that do not.
    if not (run.options.tests or "broken" in task.reminded) and task.claim.tests not in ("", task.tests):
        commands["tests"] = task.claim.tests
    return commands


def accept_commands(state: State, run: RunContext) -> None:
    task, commands = state.task, new_commands(state, run)
    task.check, task.tests = commands.get("check", task.check), commands.get("tests", task.tests)
