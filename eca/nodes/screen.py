"""The `screen` node: check the next pending call against its schema, the mode, the permissions and the loop guard."""

from eca.core.events import CallStarted
from eca.core.records import Call, Reply, Result
from eca.core.state import Claim, Mode, OpenCall, Ruling, State, Waiting
from eca.core.text import one_line
from eca.nodes.context import Report, RunContext
from eca.nodes.effects.hook_input import check_hooks, tool_hooks
from eca.nodes.screening.admission import admit, ruling_to_run
from eca.nodes.screening.approvals import approval_for_call, approval_for_phase
from eca.nodes.screening.claims import new_commands, register_claim, rule_on_check
from eca.nodes.screening.repetition import find_repetition
from eca.tools.context import ToolError
from eca.tools.proposals import Plan
from eca.tools.registry import Effect


def screen(state: State, run: RunContext) -> Report:
    task = state.task
    task.call = open_call = OpenCall(index=task.pending.pop(0), ruling=Ruling.REFUSE)
    call = run.journal.call(open_call.index)
    run.emit(
        CallStarted(
            id=run.journal.call_id(open_call.index), tool=call.name, subject=call.subject, arguments=call.values
        )
    )
    try:
        if task.calls_cancelled:
            raise ToolError(run.harness.note("withdrawn"))
        if open_call.index in task.delegated:  # it was allowed when its child was started
            open_call.ruling = Ruling.DELEGATE
        elif repetition := find_repetition(call, state, run):
            open_call.ruling, open_call.repetition = Ruling.REPEAT, repetition
        elif run.tool(call.name).effect is Effect.CONTROL:
            open_call.ruling = _rule_on_control_call(call, state, run)
        else:
            permission, tool = admit(call, state, run), run.tool(call.name)
            task.waiting = approval_for_call(call, tool, permission) if permission.needs_approval else None
            open_call.ruling = Ruling.APPROVE if task.waiting else ruling_to_run(tool)
            open_call.reads_only = permission.reads_only
            task.hook = "PreToolUse" if tool_hooks("PreToolUse", call, state, run) else None
    except ToolError as refusal:
        task.claim = task.hook = None
        run.tell_model(state, Result(text=str(refusal), ok=False))
        return Report(f"Refused {call}: {one_line(str(refusal))}")
    return Report(str(call))


def _rule_on_control_call(call: Call, state: State, run: RunContext) -> Ruling:
    """Decide where a call goes that asks a question, proposes a plan or submits a result."""
    task = state.task
    match run.tool(call.name)(run.tool_context(state), call.values):
        case Waiting() as question:
            task.waiting = question
            return Ruling.ASK
        case Plan() if run.options.mode is Mode.CHAT:
            raise ToolError(run.harness.note("refused_in_chat"))
        case Plan(phases=phases):
            task.phases_left, task.waiting = phases, approval_for_phase(phases)
            return Ruling.PROPOSE
        case Claim(blocked_reason="") if _has_failed_edit(run):
            raise ToolError(run.harness.note("edit_failed_first"))
        case Claim() as claim:
            return _rule_on_claim(claim, call, state, run)
        case other:
            raise TypeError(f"{call.name} is declared to steer the graph, but returned {other!r}")


def _has_failed_edit(run: RunContext) -> bool:
    """Whether an edit of the latest reply has failed, which the model does not know yet."""
    failed = (call for call, result in run.journal.exchanges(next(run.journal.latest(Reply)).id) if not result.ok)
    return any(call.name in run.tools and run.tools[call.name].effect is Effect.EDIT for call in failed)


def _rule_on_claim(claim: Claim, call: Call, state: State, run: RunContext) -> Ruling:
    """Register a claim, and decide whether its check needs approval.

    A check that the model names needs permission once per task. The user's own check needs none.
    """
    register_claim(claim, state, run)
    if not (state.needs_check and (commands := new_commands(state, run))):
        return Ruling.SUBMIT
    permission = admit(call, state, run)
    if check_hooks(commands.values(), call, state, run):
        state.task.hook = "PreToolUse"
        return Ruling.SUBMIT
    return rule_on_check(permission, state, run)
