"""The `plan` and `act` nodes: one model request.

They are one function, because they must send the same prompt and tools for the provider's cache to survive the switch.
They differ in where the graph lets them go.
"""

from eca.core.events import Notice
from eca.core.records import Note, Reply
from eca.core.state import Claim, Ending, State, Status
from eca.core.text import one_line
from eca.nodes.run import Report, Run


def query(state: State, run: Run) -> Report:
    task = state.task
    reply = run.journal.once(Reply, lambda: _ask(run))
    task.steps += 1
    task.usage += reply.usage
    if reply.fault:
        return _drop(reply.fault, state, run)

    task.bad_replies = 0
    task.pending = list(range(len(reply.calls)))
    if reply.calls:
        return Report("Called " + ", ".join(call.name for call in reply.calls))
    task.claim = Claim(summary=reply.text.strip())
    task.check = run.options.verify or task.check
    return Report(f"Answered: {one_line(reply.text)}")


def _ask(run: Run) -> Reply:
    reply = run.ask(run.request())
    reply.tools = run.schemas_digest
    return reply


def _drop(fault: str, state: State, run: Run) -> Report:
    task, summary = state.task, f"The model's reply was {fault.replace('_', ' ')}"
    task.bad_replies += 1
    if task.bad_replies > run.harness.recovery.retries.empty_reply:
        reason = f"The model gave {task.bad_replies} unusable replies in a row. Follow up, or try another model."
        task.ending = Ending(status=Status.BLOCKED, reason=reason)
    else:
        run.emit(Notice(text=f"{summary}; asking again."))
        run.journal.write(Note(text=run.harness.note(f"reply_{fault}")))
    return Report(summary)
