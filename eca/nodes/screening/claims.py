"""Registers the model's claim that it has finished."""

from eca.core.state import Claim, Mode, State
from eca.nodes.context import RunContext
from eca.nodes.effects.background import record_background_changes


def register_claim(claim: Claim, state: State, run: RunContext) -> None:
    """Put the claim in the state, and update the fields that decide whether the check has to run."""
    record_background_changes(state, run)
    task = state.task
    task.claim, task.check = claim, run.options.verify or task.check
    task.must_check &= run.options.mode is Mode.CODE and bool(run.options.verify)
