"""Calling a server's tool at most once. Unlike a command it cannot be found again, so a kill leaves it unknown."""

from eca.conventions.servers import find_servers
from eca.core.faults import fault_point
from eca.core.records import Call, Intent, Offer, Result
from eca.core.state import State
from eca.nodes.parts.background import record_background_changes
from eca.nodes.parts.outputs import keep
from eca.nodes.run import Run
from eca.tools.remote.pool import Lost, Unreachable


def call_server(offer: Offer, call: Call, blank: Result, state: State, run: Run) -> Result:
    is_new = False

    def intend() -> Intent:
        nonlocal is_new
        is_new = True
        return Intent(text=offer.name, snapshot=None if offer.read_only else run.snapshots.take())

    def carry_out() -> Result:
        try:
            if not is_new:
                raise Lost("eca was stopped while the call was under way")
            output, ok = _send(offer, call, run)
        except Unreachable as error:
            output, ok = f"Not run: `{offer.name}` cannot be reached: {error}. Do without it.", False
        except Lost as error:
            output, ok, blank.ending = run.harness.note("call_unknown", reason=f"{error}."), False, "unknown"
        fault_point("server.called")
        changed = run.ownership.of_call(intent, watched_until=None if is_new else 0)
        text, full = keep(output, run.view(state).limits.output_chars, run)
        return blank.model_copy(update=dict(changed) | {"text": text, "full": full, "ok": ok})

    record_background_changes(state, run)
    intent = run.journal.once(Intent, intend)
    return run.journal.once(Result, carry_out)


def _send(offer: Offer, call: Call, run: Run) -> tuple[str, bool]:
    if not offer.server:
        return run.servers.call_own(offer.tool, call.values)
    if not (server := find_servers(run.store.home, run.project).by_name.get(offer.server)):
        raise Unreachable("it is no longer set up")
    return run.servers.call(offer, server, run.workspace, call.values, run.harness.tools.command_seconds)
