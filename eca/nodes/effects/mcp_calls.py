"""Calls a tool of an MCP server, or of the embedding program, at most once.

Unlike a command, such a call cannot be found again after a kill, so its outcome is then reported as unknown.
"""

from eca.config.servers import find_servers
from eca.core.faults import fault_point
from eca.core.images import BadImage, fit_image
from eca.core.records import Call, Intent, Result, ToolOffer
from eca.core.state import State
from eca.nodes.context import RunContext
from eca.nodes.effects.background import record_background_changes
from eca.nodes.effects.outputs import fit_output
from eca.tools.mcp.errors import NoAnswer, Unreachable
from eca.tools.mcp.results import ToolResult


def call_server(offer: ToolOffer, call: Call, blank: Result, state: State, run: RunContext) -> Result:
    is_new = False

    def new_intent() -> Intent:
        nonlocal is_new
        is_new = True
        return Intent(text=offer.name, snapshot=None if offer.read_only else run.snapshots.take())

    def send_and_collect() -> Result:
        try:
            if not is_new:
                raise NoAnswer("eca was stopped while the call was under way")
            result = _send(offer, call, run)
            output, ok = result.text + _add_images(result, blank, run), result.ok
        except Unreachable as error:
            output, ok = f"Not run: `{offer.name}` cannot be reached: {error}. Do without it.", False
        except NoAnswer as error:
            output, ok, blank.ending = run.harness.note("call_unknown", reason=f"{error}."), False, "unknown"
        fault_point("server.called")
        changed = run.ownership.changes_during_call(intent, watched_until=None if is_new else 0)
        text, full = fit_output(output, run.view(state).limits.output_chars, run)
        return blank.model_copy(update=dict(changed) | {"text": text, "full": full, "ok": ok})

    record_background_changes(state, run)
    intent = run.journal.once(Intent, new_intent)
    return run.journal.once(Result, send_and_collect)


def _add_images(answer: ToolResult, result: Result, run: RunContext) -> str:
    """Add the answer's images to the result, and return a line for each that cannot be shown."""
    problems = ""
    for number, data in enumerate(answer.images, 1):
        try:
            result.images.append(run.store.blobs.put_image(fit_image(str(number), data)))
        except BadImage as error:
            problems += f"\nImage {number} cannot be shown: {error}."
    return problems


def _send(offer: ToolOffer, call: Call, run: RunContext) -> ToolResult:
    if not offer.server:
        return run.servers.call_host_tool(offer.tool, call.values)
    if not (server := find_servers(run.store.home, run.project).by_name.get(offer.server)):
        raise Unreachable("it is no longer set up")
    return run.servers.call(offer, server, run.workspace, call.values, run.harness.tools.command_seconds)
