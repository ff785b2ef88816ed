"""Deciding a proof's level from what the comparisons found."""

from eca.core.records import Proof, ProofResult
from eca.core.text import join_names
from eca.memory.checks import only_prints
from eca.proof.comparison import CheckFinding, Comparison, WiderFinding
from eca.proof.results import TestRun

PROOF_IS_OFF = "The check was not run without the change, because --proof is off."


def make_proof(
    comparison: Comparison | None, check: TestRun | None, wider: TestRun | None, *, is_pinned: bool
) -> ProofResult:
    """`check` is a check that passed, if there is one. With no `comparison`, nothing is run a second time."""
    finding = _examine_check(comparison, check, is_pinned=is_pinned)
    others = _examine_wider(comparison, wider)
    # The model's own check counts only if a test passed in it, or if it can tell the change from its absence.
    counts = check is not None and (is_pinned or not comparison or bool(check.passed) or bool(finding.fails_without))
    proof = Proof(
        level="passes" if counts else "none",
        fixed=finding.fixed,
        broken=others.broken,
        already_failing=others.already_failing,
        removed=others.removed,
        unknown=others.unknown,
        tests=wider.command if wider else None,
        reason=f"{finding.reason} {others.reason}".strip(),
    )
    can_repair = finding.can_repair
    if others.is_broken:
        proof.level, can_repair = "none", True
        proof.reason = f"The change breaks {join_names(others.broken, 3) or f'`{proof.tests}`'}."
    elif finding.is_proved and others.removed:
        proof.reason = f"{finding.reason} But tests that passed before were removed, skipped, or rewritten to pass."
        can_repair = True
    elif finding.is_proved and not others.is_settled:
        proof.reason = f"{finding.reason} {others.reason or 'But some failures in the wider tests may be new.'}"
    elif finding.is_proved:
        proof.level = "proved"
    return ProofResult(proof=proof, check_counts=counts, is_broken=others.is_broken, can_repair=can_repair)


def _examine_check(comparison: Comparison | None, check: TestRun | None, *, is_pinned: bool) -> CheckFinding:
    if check is None:
        return CheckFinding("No check passed.", can_repair=True)
    if comparison is None:
        return CheckFinding(PROOF_IS_OFF)
    if only_prints(check.command):
        return CheckFinding("The check cannot fail.", fails_without=False)
    return comparison.of_check(check, is_pinned=is_pinned)


def _examine_wider(comparison: Comparison | None, wider: TestRun | None) -> WiderFinding:
    if wider and comparison:
        return comparison.of_wider(wider)
    if wider and wider.has_failure:
        return WiderFinding("The wider tests fail.", unknown=[test.name for test in wider.failures], is_settled=False)
    return WiderFinding()
