"""Recording what a background process may have changed between two calls, so that no change escapes the check."""

from eca.core.records import Unwatched
from eca.core.state import State
from eca.nodes.context import RunContext
from eca.nodes.effects.outputs import absorb


def stop_background(run: RunContext) -> None:
    """End the thread's processes. If they changed nothing, forget them, so that later edits are the user's."""
    run.jobs.stop_all()
    ended = run.jobs.ended_background()
    if ended and not run.ownership.of_background(run.journal):
        for job in ended:
            run.jobs.discard(job)


def record_background_changes(state: State, run: RunContext) -> Unwatched | None:
    ended: list[str] = []

    def look() -> Unwatched | None:
        if not run.jobs.had_background() or run.journal.is_behind():
            return None
        ended.extend(run.jobs.ended_background())  # before the snapshot, which then holds all that they did
        return run.ownership.of_background(run.journal)

    if found := run.journal.maybe(Unwatched, look):
        absorb(found, state, run)
    for job in ended:
        run.jobs.discard(job)
    return found
