"""Takes over a thread whose worker has died, frozen or lost its connection."""

from sqlalchemy import update

from eca.checkpoints.store import Store
from eca.checkpoints.threads import lock_name
from eca.core.database.postgres import Postgres
from eca.core.tables import THREAD
from eca.engine.children.family import waiting_parent
from eca.engine.children.queued import queue_next
from eca.engine.status import branch_so_far
from eca.nodes.effects.not_in_snapshots import work_not_in_snapshots

MAX_WORKER_DEATHS = 4
_RESET_DEATHS_AFTER_STEPS = 100


def take_over(store: Store, thread: str, job: int, *, is_silent: bool = False) -> str:
    """Take a thread away from a job, if that job still holds its ticket, and queue the thread again.

    Many workers may try this at once. A thread that keeps losing its workers gets an error instead. `is_silent` means
    that the job's worker has stopped sending heartbeats. Returns a phrase for the log that says what was done, or an
    empty string.
    """
    database = store.database
    assert isinstance(database, Postgres)
    with database.transaction(sync=True):
        ticket = store.queue.ticket(thread, for_update=True)
        if is_silent and not ticket:  # the thread was cancelled, and its worker never noticed
            database.evict(lock_name(thread))
        if not ticket or ticket.job != job:
            return ""
        database.evict(lock_name(thread))
        step = store.steps.head(thread).number
        deaths = 1 + (ticket.deaths if step - ticket.step < _RESET_DEATHS_AFTER_STEPS else 0)
        if deaths < MAX_WORKER_DEATHS:
            store.queue.add(thread, deaths=deaths, step=step, is_urgent=True)
            unkept = "; ".join(work_not_in_snapshots(branch_so_far(store.steps.head(thread), store)))
            left_behind = f". Only that worker's folder, {store.threads.get(thread).workspace}, holds {unkept}"
            return f"lost its worker, and is queued again{left_behind if unkept else ''}"
        store.queue.end(thread, job)
        error = (
            f"{deaths} workers in a row died while running this thread. "
            f"Look for the cause with `eca history {thread}`, then run `eca resume {thread}`."
        )
        database.write(update(THREAD).where(THREAD.c.id == thread).values(error=error))
        if parent := waiting_parent(store.threads.get(thread), store):
            queue_next(parent, store)
        return f"has lost {deaths} workers, and will not be queued again"
