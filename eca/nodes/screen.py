"""Judge the next pending call: its schema, the mode, its permission, and whether it only repeats."""

from eca.core.events import CallStarted
from eca.core.records import Call, Result
from eca.core.state import Claim, Mode, OpenCall, Ruling, State, Waiting
from eca.core.text import one_line
from eca.nodes.context import Report, RunContext
from eca.nodes.screening.admission import admit
from eca.nodes.screening.approvals import about_call, about_check, about_phase
from eca.nodes.screening.claims import take_claim
from eca.nodes.screening.repetition import find_repetition
from eca.tools.context import ToolError
from eca.tools.proposals import Plan
from eca.tools.registry import Effect


def screen(state: State, run: RunContext) -> Report:
    task = state.task
    task.call = opened = OpenCall(index=task.pending.pop(0), ruling=Ruling.REFUSE)
    call = run.journal.call(opened.index)
    run.emit(CallStarted(tool=call.name, subject=call.subject, arguments=call.values))
    try:
        if task.calls_cancelled:
            raise ToolError(run.harness.note("withdrawn"))
        if repetition := find_repetition(call, state, run):
            opened.ruling, opened.repetition = Ruling.REPEAT, repetition
        elif run.tool(call.name).effect is Effect.CONTROL:
            opened.ruling = _steer(call, state, run)
        else:
            permission = admit(call, state, run)
            task.waiting = about_call(call, run.tool(call.name), permission) if permission.needs_approval else None
            opened.ruling = Ruling.APPROVE if task.waiting else Ruling.RUN
            opened.reads_only = permission.reads_only
    except ToolError as refusal:
        task.claim = None
        run.tell(state, Result(text=str(refusal), ok=False))
        return Report(f"Refused {call}: {one_line(str(refusal))}")
    return Report(str(call))


def _steer(call: Call, state: State, run: RunContext) -> Ruling:
    task = state.task
    match run.tool(call.name)(run.context(state), call.values):
        case Waiting() as question:
            task.waiting = question
            return Ruling.ASK
        case Plan() if run.options.mode is Mode.CHAT:
            raise ToolError(run.harness.note("refused_in_chat"))
        case Plan(phases=phases):
            task.phases_left, task.waiting = phases, about_phase(phases)
            return Ruling.PROPOSE
        case Claim() as claim:
            return _submit(claim, call, state, run)
        case other:
            raise TypeError(f"{call.name} is declared to steer the graph, but returned {other!r}")


def _submit(claim: Claim, call: Call, state: State, run: RunContext) -> Ruling:
    """A check that the model names needs permission, once in a task. The user's own needs none."""
    task = state.task
    take_claim(claim, state, run)
    if run.options.verify or not state.needs_check or claim.command in ("", task.check):
        return Ruling.SUBMIT
    permission = admit(call, state, run)
    if permission.needs_approval:
        task.waiting = about_check(claim.command, permission)
        return Ruling.APPROVE
    task.check = claim.command
    return Ruling.SUBMIT
