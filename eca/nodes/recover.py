"""The `recover` node, which breaks loops.

The first time, it tells the model what it is repeating. The next time, it asks the person, or stops the task if the run
is unattended.
"""

from eca.core.records import Result
from eca.core.state import Ending, State, Status, Waiting
from eca.nodes.context import Report, RunContext


def recover(state: State, run: RunContext) -> Report:
    task = state.task
    assert task.call and task.call.repetition
    repetition = task.call.repetition
    if repetition.fingerprint not in task.loops:
        task.loops.append(repetition.fingerprint)
        run.tell_model(state, Result(text=repetition.advice, ok=False, source="guard"))
        return Report(f"Told the model that it repeats {repetition.what}")

    stuck = f"The model keeps repeating {repetition.what}, though it was told so."
    if run.options.yes:
        task.ending = Ending(status=Status.BLOCKED, reason=stuck)
    else:
        task.loops.remove(repetition.fingerprint)
        task.waiting = Waiting(kind="question", prompt=f"{stuck} What should it do instead?")
    return Report(stuck)
