"""The `approve_tool` node: wait for a person to allow or refuse one call."""

from eca.core.records import Note, Result
from eca.core.state import Ruling, State
from eca.nodes.context import Report, RunContext
from eca.nodes.effects.decisions import await_decision, describe, reason_note
from eca.nodes.screening.admission import admit, ruling_to_run
from eca.nodes.screening.claims import accept_commands
from eca.tools.context import ToolError


def approve_tool(state: State, run: RunContext) -> Report:
    decision, task = await_decision(state, run), state.task
    assert task.call
    if decision.command:
        run.journal.write(Note(text=run.harness.note("command_replaced", command=decision.command)))
        if task.claim:
            task.claim.command = decision.command
        else:
            task.call.command = decision.command
    call = run.open_call(state)
    try:
        if not decision.approved:
            raise ToolError(run.harness.note("call_rejected", reason=reason_note(decision, run)))
        # The mode or the rules may have changed while the thread waited.
        task.call.reads_only &= admit(call, state, run).reads_only
    except ToolError as refusal:
        task.call.ruling, task.claim = Ruling.REFUSE, None
        task.objected |= not decision.approved
        run.tell_model(state, Result(text=str(refusal), ok=False, source="tool" if decision.approved else "person"))
    else:
        task.call.ruling = Ruling.SUBMIT if task.claim else ruling_to_run(run.tool(call.name))
        if task.claim:
            accept_commands(state, run)
    return Report(describe(decision, str(call)))
