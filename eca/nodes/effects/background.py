"""Records the file changes that a background process may have made between two calls, so that the check covers them."""

from eca.core.records import Unwatched
from eca.core.state import State
from eca.nodes.context import RunContext
from eca.nodes.effects.outputs import apply_to_state


def stop_background(run: RunContext) -> None:
    """Stop the thread's processes, and discard their jobs if they changed no file.

    Once the jobs are discarded, later edits in the workspace are attributed to the user.
    """
    run.jobs.stop_all()
    ended = run.jobs.ended_background()
    if ended and not run.ownership.background_changes(run.journal):
        for job in ended:
            run.jobs.discard(job)


def record_background_changes(state: State, run: RunContext) -> Unwatched | None:
    """Journal the changes that background processes may have made, if any, and discard the jobs that have ended."""
    ended: list[str] = []

    def find_changes() -> Unwatched | None:
        if run.journal.is_behind():
            return None
        ended.extend(run.jobs.ended_background())  # before the snapshot, so that it has all their changes
        return run.ownership.background_changes(run.journal)

    if found := run.journal.maybe(Unwatched, find_changes):
        apply_to_state(found, state, run)
    for job in ended:
        run.jobs.discard(job)
    return found
