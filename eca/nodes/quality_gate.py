"""The `quality_gate` node: accept the model's claim to have finished, or refuse it and say what is left to do.

Each kind of refusal has a limit, so the task always ends.
"""

from eca.core.events import Notice
from eca.core.records import Audit, Check, Outdated, ProofResult, Result, TestEvidence, Verdict
from eca.core.state import Claim, Ending, State, Status
from eca.core.text import count, join_names, one_line
from eca.memory.audit.auditor import Auditor
from eca.nodes.children.reviews import has_findings, latest_reviewer
from eca.nodes.context import Report, RunContext
from eca.nodes.effects.late_edits import edited_since_check
from eca.nodes.screening.stage_rules import unmet_rule
from eca.nodes.verify import MAX_RUNS
from eca.tools.todos import format_todos


class Refusal(Exception):
    """The gate refuses the claim. `reason` is for the person and the history, and `instruction` is for the model."""

    def __init__(self, reason: str, instruction: str, full: str | None = None) -> None:
        self.full = full  # the digest of the whole output that the instruction quotes
        self.reason = reason
        self.instruction = instruction


def quality_gate(state: State, run: RunContext) -> Report:
    task = state.task
    assert task.claim
    may_repeat = len(list(run.journal.latest(Outdated, task.request))) < MAX_RUNS
    if may_repeat and (edited := edited_since_check(state, run)):
        task.checked = task.proved = None
        run.emit(Notice(text=(text := f"{join_names(edited)} changed after the check, so it runs again.")))
        return Report(text)
    check = run.journal.get(task.checked, Check) if task.checked else None
    evidence = (check.ref,) if check else ()
    try:
        proof = run.journal.get(task.proved, ProofResult) if task.proved else None
        ending = _apply_requirement(_decide_ending(task.claim, check, proof, state, run), proof, state, run)
        accepted = ending.status in (Status.VERIFIED, Status.ANSWERED, Status.UNVERIFIED)
        if accepted and run.harness.verification.audit_claims:
            _audit(task.claim, state, run)
        if accepted and run.options.review and task.review == "none" and task.touched_files and not task.phases_left:
            task.review = "due"
            return Report("Asked for a review", evidence)
        if task.review == "read":
            _pass_on_review(state, run)
    except Refusal as refusal:
        run.journal.write(Verdict(accepted=False, reason=refusal.reason))
        run.tell_model(
            state,
            Result(text=refusal.instruction, ok=False, source="gate", full=refusal.full or (check and check.full)),
        )
        run.emit(Notice(text=f"Not finished: {refusal.reason}."))
        task.claim = task.checked = task.proved = None
        return Report(f"Refused: {refusal.reason}", evidence)

    run.journal.write(Verdict(accepted=accepted, reason=ending.reason or ending.status))
    if accepted and task.phases_left:
        title, task.phase = task.phase, None
        text = run.harness.note("phase_accepted", title=title, status=ending.status, reason=ending.reason)
        run.tell_model(state, Result(text=text, source="gate"))
        run.emit(Notice(text=f'The phase "{title}" is done. {task.claim.summary}'))
        task.claim = task.checked = None
        task.repairs = task.todo_refusals = 0
        return Report(f'Accepted the phase "{title}"', evidence)

    task.ending = ending
    if task.call:
        text = run.harness.note("task_ended", status=ending.status, reason=ending.reason)
        run.tell_model(state, Result(text=text, ok=accepted, source="gate"))
        task.call = None
    return Report(f"{'Accepted' if accepted else 'Ended'} as {ending.status}", evidence)


def _decide_ending(
    claim: Claim, check: Check | None, proof: ProofResult | None, state: State, run: RunContext
) -> Ending:
    """Decide how the task ends. Raises `Refusal` if the model has to keep working."""
    task = state.task
    if claim.blocked_reason:
        return Ending(status=Status.BLOCKED, reason=f"The model gave up: {claim.blocked_reason}")
    if state.open_todos:
        return _handle_open_todos(state, run)
    if unmet := unmet_rule(check, state, run):
        return _handle_unmet_rule(*unmet, state, run)
    if check and run.options.expects_failure:
        reason = f"`{check.command}` fails, as this stage expects."
        return Ending(status=Status.UNVERIFIED, reason=reason) if task.touched_files else Ending(status=Status.ANSWERED)
    # The model cannot replace a failed check with one that shows nothing.
    shows_nothing = check and (check.void or (proof and not proof.check_counts))
    if shows_nothing and (real := _last_real_check(state, run)) and not real.ok:
        check = real
    if check and not (check.ok or check.void):
        return _handle_failed_check(check, state, run)
    if not task.touched_files:
        return Ending(status=Status.ANSWERED)
    if proof and proof.is_broken:
        return _handle_broken_tests(proof, state, run)
    if check and check.outdated_by and not check.void:
        reason = f"Not verified: {join_names(check.outdated_by)} changed each time that the check ran."
        return Ending(status=Status.UNVERIFIED, reason=reason)
    if check and check.void:
        return _handle_void_check(check, check.void, state, run)
    if check and proof and not proof.check_counts:
        return _handle_weak_check(check, proof, state, run)
    if check:
        return Ending(status=Status.VERIFIED)
    if not claim.unverified_reason and "name_a_check" not in task.reminded and "submit_result" in run.tools:
        task.reminded.append("name_a_check")
        raise Refusal("files changed and no check was named", run.harness.note("name_a_check"))
    reason = claim.unverified_reason or "the model named no check, and gave no reason."
    return Ending(status=Status.UNVERIFIED, reason=f"Not verified: {reason}")


def _audit(claim: Claim, state: State, run: RunContext) -> None:
    """Refuse an answer that makes unsupported claims, once. Those that remain become warnings in the outcome."""
    auditor = Auditor(run.journal, run.store.blobs, run.workspace)
    audit = run.journal.once(Audit, lambda: auditor.audit(claim.summary, claim.evidence))
    if audit.objections and "unsupported" not in state.task.reminded:
        state.task.reminded.append("unsupported")
        listed = "\n".join(f"- {each[0].upper()}{each[1:]}." for each in audit.objections)
        raise Refusal(
            f"in the answer, {join_names(audit.objections, 2)}", run.harness.note("unsupported", objections=listed)
        )


def _pass_on_review(state: State, run: RunContext) -> None:
    """Send the reviewer's findings back to the model. That happens once in a task."""
    state.task.review, reviewer = "handled", latest_reviewer(state, run)
    if reviewer and has_findings(reviewer):
        raise Refusal("the reviewer has findings", run.harness.note("review_findings", findings=reviewer.answer))


def _handle_open_todos(state: State, run: RunContext) -> Ending:
    task, todos = state.task, state.open_todos
    if task.todo_refusals >= run.harness.verification.repairs:
        return Ending(
            status=Status.BLOCKED, reason=f"Todos were left open: {join_names([each.content for each in todos])}"
        )
    task.todo_refusals += 1
    raise Refusal(
        f"{count(len(todos), 'todo is', 'todos are')} open", run.harness.note("todos_open", todos=format_todos(todos))
    )


def _handle_unmet_rule(reason: str, instruction: str, state: State, run: RunContext) -> Ending:
    task, allowed = state.task, run.harness.verification.repairs
    if task.repairs >= allowed:
        return Ending(status=Status.FAILED, reason=f"After {count(allowed, 'repair')}, {reason}.")
    task.repairs += 1
    raise Refusal(f"{reason} (repair {task.repairs} of {allowed})", instruction)


def _handle_void_check(check: Check, why: str, state: State, run: RunContext) -> Ending:
    task = state.task
    task.check = real.command if (real := _last_real_check(state, run)) else ""
    if "void_check" not in task.reminded:
        task.reminded += ["void_check", "name_a_check"]
        instruction = run.harness.note("void_check", command=check.command, reason=why)
        raise Refusal(f"`{one_line(check.command)}` is no check", instruction)
    reason = f"Not verified: `{check.command}` is no check, as {why}."
    return Ending(status=Status.UNVERIFIED, reason=reason if check.ok else f"{reason} It failed: {check.outcome}.")


def _handle_weak_check(check: Check, proof: ProofResult, state: State, run: RunContext) -> Ending:
    """The model's check passed, but reported no passing test, and was not seen to fail without the change."""
    if proof.can_repair and not proof.is_runner_unknown:
        return _handle_void_check(check, "it reports no passing test, and also passes without the change", state, run)
    reason = f"Not verified: `{check.command}` reported no passing test in a form that eca knows."
    return Ending(status=Status.UNVERIFIED, reason=f"{reason} If it is a real check, name it with --verify.")


def _handle_broken_tests(proof: ProofResult, state: State, run: RunContext) -> Ending:
    task, allowed = state.task, run.harness.verification.repairs
    if task.repairs >= allowed:
        return Ending(status=Status.FAILED, reason=f"Other tests are still broken after {count(allowed, 'repair')}.")
    task.repairs += 1
    task.reminded += [] if "broken" in task.reminded else ["broken"]
    wider, found = run.journal.get(proof.wider or 0, TestEvidence), proof.proof
    instruction = run.harness.note(
        "tests_broken",
        command=wider.command,
        broken=join_names(found.broken, 30) or "see its output",
        old=join_names(found.already_failing, 30) or "none",
        repair=task.repairs,
        repairs=allowed,
        output=wider.text,
    )
    raise Refusal(f"the change breaks other tests (repair {task.repairs} of {allowed})", instruction, wider.full)


def _apply_requirement(ending: Ending, proof: ProofResult | None, state: State, run: RunContext) -> Ending:
    """Under `--proof require`, a change that is not proved is sent back, unless the model could not fix the cause."""
    task, allowed = state.task, run.harness.verification.repairs
    is_due = task.proof == "require" and not task.phases_left and ending.status in (Status.VERIFIED, Status.UNVERIFIED)
    if not is_due or (proof and proof.proof.level == "proved"):
        return ending
    if task.repairs >= allowed or (proof and not proof.can_repair):
        return Ending(status=Status.FAILED, reason="The change is not proved, and --proof require asks for that.")
    task.repairs += 1
    reason = proof.proof.reason if proof else "No check passed."
    instruction = run.harness.note("not_proved", reason=reason, repair=task.repairs, repairs=allowed)
    raise Refusal(f"the change is not proved (repair {task.repairs} of {allowed})", instruction)


def _last_real_check(state: State, run: RunContext) -> Check | None:
    """The task's latest check that was able to run, and was not found to show nothing."""
    request = state.task.request
    weak = {each.check for each in run.journal.latest(ProofResult, request) if not each.check_counts}
    return next(
        (each for each in run.journal.latest(Check, request) if each.is_valid and each.command not in weak), None
    )


def _handle_failed_check(check: Check, state: State, run: RunContext) -> Ending:
    task, allowed = state.task, run.harness.verification.repairs
    if task.repairs >= allowed:
        reason = f"`{check.command}` still fails ({check.outcome}) after {count(allowed, 'repair')}."
        return Ending(status=Status.FAILED, reason=reason)
    task.repairs += 1
    # A command that could not run does not count as a check, so the task can still end as `unverified`.
    task.check = real.command if (real := _last_real_check(state, run)) else ""
    instruction = run.harness.note(
        "check_failed", command=check.command, repair=task.repairs, repairs=allowed, output=check.text
    )
    raise Refusal(f"the check failed (repair {task.repairs} of {allowed})", instruction)
