"""The `plan` and `act` nodes: make one model request.

Both nodes are the same function, because the provider's cache survives the switch from one to the other only if they
send the same prompt and tools. They differ only in their edges in the graph.
"""

from eca.core.events import Notice
from eca.core.records import Note, Reply
from eca.core.state import Claim, Ending, State, Status
from eca.core.text import one_line
from eca.nodes.context import Report, RunContext
from eca.nodes.screening.claims import register_claim

# If an overflow error states no limit, assume that the window is this share of the request that was refused.
_GUESSED_WINDOW_SHARE = 0.8


def query(state: State, run: RunContext) -> Report:
    task = state.task
    reply = run.journal.once(Reply, lambda: _ask(state, run))
    if reply.window:
        state.windows[reply.target.model], task.needs_compaction = reply.window, True
        return Report(f"The request overflowed a window of {reply.window:,} tokens")
    task.steps += 1
    task.usage += reply.usage
    if reply.fault:
        return Report(_discard_reply(reply.fault, state, run), usage=reply.usage)

    task.bad_replies, task.calls_cancelled, task.objected = 0, False, False
    task.pending, task.delegated = list(range(len(reply.calls))), []
    if reply.calls:
        return Report("Called " + ", ".join(call.name for call in reply.calls), usage=reply.usage)
    register_claim(Claim(summary=reply.text.strip()), state, run)
    return Report(f"Answered: {one_line(reply.text)}", usage=reply.usage)


def _ask(state: State, run: RunContext) -> Reply:
    view = run.view(state)
    reply = run.ask(view.request())
    reply.tools = run.schemas_digest
    if reply.fault == "overflow":
        guess = view.tokens()
        reply.window = reply.window or int(guess * _GUESSED_WINDOW_SHARE)
        reply.counted = max(guess, reply.window + 1)
        run.store.windows.set(run.settings.model_at_endpoint, reply.window)
    return reply


def _discard_reply(fault: str, state: State, run: RunContext) -> str:
    """Count an unusable reply, and either ask the model again or end the task. Returns the step's summary."""
    task, summary = state.task, f"The model's reply was {fault.replace('_', ' ')}"
    task.bad_replies += 1
    if task.bad_replies > run.harness.recovery.retries.empty_reply:
        reason = f"The model gave {task.bad_replies} unusable replies in a row. Follow up, or try another model."
        task.ending = Ending(status=Status.BLOCKED, reason=reason)
    else:
        run.emit(Notice(text=f"{summary}; asking again."))
        run.journal.write(Note(text=run.harness.note(f"reply_{fault}")))
    return summary
