"""The `run_tool` node: run one tool call, exactly once."""

from eca.core.errors import EcaError
from eca.core.records import Call, Intent, Result
from eca.core.state import State
from eca.nodes.context import Report, RunContext
from eca.nodes.effects.background import record_background_changes
from eca.nodes.effects.commands import run_command
from eca.nodes.effects.fetching import fetch_page
from eca.nodes.effects.file_edits import apply_edit, edit_intent, refuse_unseen_edit
from eca.nodes.effects.hook_input import tool_hooks
from eca.nodes.effects.mcp_calls import call_server
from eca.nodes.effects.outputs import apply_to_state, fit_output
from eca.nodes.effects.processes import read_process, start_process
from eca.tools.context import ToolError
from eca.tools.proposals import Command, Fetch, Observation, ProcessQuery, Rewrites
from eca.tools.registry import TOOLS, Effect


def run_tool(state: State, run: RunContext) -> Report:
    open_call = state.task.call
    assert open_call
    call = run.open_call(state)
    blank = Result(text="", call=open_call.index)
    # Do not use `run.tool`: the toolbox may have lost this tool since the call was allowed and started.
    if offer := next((each for each in run.toolbox.extensions.offers if each.name == call.name), None):
        result = call_server(offer, call, blank, state, run)
    elif (tool := TOOLS[call.name]).effect is Effect.COMMAND:
        command = tool(run.tool_context(state), call.values)
        assert isinstance(command, Command)
        if command.background:
            result = start_process(command, blank, state, run)
        else:
            result = run_command(command, blank, state, run, reads_only=open_call.reads_only)
    elif tool.effect is Effect.FETCH:
        wanted = tool(run.tool_context(state), call.values)
        assert isinstance(wanted, Fetch)
        result = fetch_page(wanted, blank, state, run)
    elif tool.effect is Effect.EDIT:
        record_background_changes(state, run)
        intent = run.journal.once(Intent, lambda: _prepare_edit(call, state, run))
        result = run.journal.once(Result, lambda: apply_edit(intent, blank, run))
    else:  # a read needs no intent: after a kill it is simply repeated
        result = run.journal.once(Result, lambda: _run_read(call, blank, state, run))
    apply_to_state(result, state, run)
    state.task.acting |= not open_call.reads_only
    if result.ok and tool_hooks("PostToolUse", call, state, run):
        state.task.hook = "PostToolUse"
    return Report(f"{call}: {result.outcome}")


def _prepare_edit(call: Call, state: State, run: RunContext) -> Intent:
    """Return the intent for an edit. If the edit cannot be made, the intent has no changes and its text says why."""
    try:
        rewrites = TOOLS[call.name](run.tool_context(state), call.values)
        assert isinstance(rewrites, Rewrites)
        if call.name == "write":
            refuse_unseen_edit(rewrites.files[0], run)
        return edit_intent(rewrites, run)
    except Exception as error:
        return Intent(text=_error_text(call, error, run))


def _run_read(call: Call, blank: Result, state: State, run: RunContext) -> Result:
    try:
        observation = TOOLS[call.name](run.tool_context(state), call.values)
        observation = read_process(observation, run) if isinstance(observation, ProcessQuery) else observation
    except Exception as error:
        return blank.model_copy(update={"text": _error_text(call, error, run), "ok": False})
    observation = Observation(observation) if isinstance(observation, str) else observation
    assert isinstance(observation, Observation)
    text, full = fit_output(observation.text, max(run.harness.tools.read_chars, run.harness.tools.output_chars), run)
    agent = observation.agent and (observation.agent.name, run.store.blobs.put_value(observation.agent))
    fields = {"seen": observation.seen, "todos": observation.todos, "lesson": observation.lesson, "agent": agent}
    images = [run.store.blobs.put_image(observation.image)] if observation.image else []
    return blank.model_copy(
        update={"text": text, "full": full, "images": images, "read_to": observation.read_to, **fields}
    )


def _error_text(call: Call, error: Exception, run: RunContext) -> str:
    """Turn a tool's failure into text for the model. Only a failure of eca's own storage is raised and ends the run."""
    if isinstance(error, EcaError):
        raise error
    text = str(error) if isinstance(error, ToolError) else f"`{call.name}` failed: {error}. Try another way."
    return fit_output(text, run.harness.tools.output_chars, run)[0]
