"""Carry out one call, exactly once."""

from eca.core.errors import EcaError
from eca.core.records import Call, Intent, Result
from eca.core.state import State
from eca.nodes.context import Report, RunContext
from eca.nodes.effects.background import record_background_changes
from eca.nodes.effects.commands import run_command
from eca.nodes.effects.file_edits import carry_out, intend, refuse_unseen_edit
from eca.nodes.effects.mcp_calls import call_server
from eca.nodes.effects.outputs import absorb, keep
from eca.tools.context import ToolError
from eca.tools.proposals import Command, Observation, Rewrites
from eca.tools.registry import TOOLS, Effect


def run_tool(state: State, run: RunContext) -> Report:
    opened = state.task.call
    assert opened
    call = run.journal.call(opened.index)
    blank = Result(text="", call=opened.index)
    # Not from the toolbox, which may have narrowed since the call was let through and begun.
    if offer := next((each for each in run.toolbox.extensions.offers if each.name == call.name), None):
        result = call_server(offer, call, blank, state, run)
    elif (tool := TOOLS[call.name]).effect is Effect.COMMAND:
        command = tool(run.context(state), call.values)
        assert isinstance(command, Command)
        result = run_command(command, blank, state, run, reads_only=opened.reads_only)
    elif tool.effect is Effect.EDIT:
        record_background_changes(state, run)
        intent = run.journal.once(Intent, lambda: _intend(call, state, run))
        result = run.journal.once(Result, lambda: carry_out(intent, blank, run))
    else:  # a read needs no intent: after a kill it is simply repeated
        result = run.journal.once(Result, lambda: _observe(call, blank, state, run))
    absorb(result, state, run)
    state.task.acting |= not opened.reads_only
    return Report(f"{call}: {result.outcome}")


def _intend(call: Call, state: State, run: RunContext) -> Intent:
    """An intent with no changes holds the reason why the edit cannot be made."""
    try:
        rewrites = TOOLS[call.name](run.context(state), call.values)
        assert isinstance(rewrites, Rewrites)
        if call.name == "write":
            refuse_unseen_edit(rewrites.files[0], run)
        return intend(rewrites, run)
    except Exception as error:
        return Intent(text=_explain(call, error, run))


def _observe(call: Call, blank: Result, state: State, run: RunContext) -> Result:
    try:
        seen = TOOLS[call.name](run.context(state), call.values)
    except Exception as error:
        return blank.model_copy(update={"text": _explain(call, error, run), "ok": False})
    seen = Observation(seen) if isinstance(seen, str) else seen
    assert isinstance(seen, Observation)
    text, full = keep(seen.text, max(run.harness.tools.read_chars, run.harness.tools.output_chars), run)
    agent = seen.agent and (seen.agent.name, run.store.blobs.put_value(seen.agent))
    kept = {"seen": seen.seen, "todos": seen.todos, "lesson": seen.lesson, "agent": agent}
    return blank.model_copy(update={"text": text, "full": full, **kept})


def _explain(call: Call, error: Exception, run: RunContext) -> str:
    """A tool's failure is a result for the model. Only a failure of eca's own storage ends the run."""
    if isinstance(error, EcaError):
        raise error
    text = str(error) if isinstance(error, ToolError) else f"`{call.name}` failed: {error}. Try another way."
    return keep(text, run.harness.tools.output_chars, run)[0]
