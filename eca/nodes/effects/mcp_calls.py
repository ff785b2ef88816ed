"""Calling a server's tool at most once. Unlike a command it cannot be found again, so a kill leaves it unknown."""

from eca.config.servers import find_servers
from eca.core.faults import fault_point
from eca.core.records import Call, Intent, Result, ToolOffer
from eca.core.state import State
from eca.nodes.context import RunContext
from eca.nodes.effects.background import record_background_changes
from eca.nodes.effects.outputs import keep
from eca.tools.mcp.errors import NoAnswer, Unreachable


def call_server(offer: ToolOffer, call: Call, blank: Result, state: State, run: RunContext) -> Result:
    is_new = False

    def intend() -> Intent:
        nonlocal is_new
        is_new = True
        return Intent(text=offer.name, snapshot=None if offer.read_only else run.snapshots.take())

    def carry_out() -> Result:
        try:
            if not is_new:
                raise NoAnswer("eca was stopped while the call was under way")
            output, ok = _send(offer, call, run)
        except Unreachable as error:
            output, ok = f"Not run: `{offer.name}` cannot be reached: {error}. Do without it.", False
        except NoAnswer as error:
            output, ok, blank.ending = run.harness.note("call_unknown", reason=f"{error}."), False, "unknown"
        fault_point("server.called")
        changed = run.ownership.of_call(intent, watched_until=None if is_new else 0)
        text, full = keep(output, run.view(state).limits.output_chars, run)
        return blank.model_copy(update=dict(changed) | {"text": text, "full": full, "ok": ok})

    record_background_changes(state, run)
    intent = run.journal.once(Intent, intend)
    return run.journal.once(Result, carry_out)


def _send(offer: ToolOffer, call: Call, run: RunContext) -> tuple[str, bool]:
    if not offer.server:
        return run.servers.call_own(offer.tool, call.values)
    if not (server := find_servers(run.store.home, run.project).by_name.get(offer.server)):
        raise Unreachable("it is no longer set up")
    return run.servers.call(offer, server, run.workspace, call.values, run.harness.tools.command_seconds)
