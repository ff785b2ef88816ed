"""What becomes of a thread whose worker has died, frozen or been cut off."""

from sqlalchemy import update

from eca.checkpoints.store import Store
from eca.checkpoints.threads import lock_of
from eca.core.database.postgres import Postgres
from eca.core.tables import THREAD
from eca.engine.status import branch_so_far
from eca.nodes.effects.unkept import unkept_work

MOST_DEATHS = 4
_FORGIVEN_AFTER_STEPS = 100


def take_over(store: Store, thread: str, job: int, *, is_silent: bool = False) -> str:
    """Take the thread from that job, if it still has it. Many workers may try at once. Returns what was done."""
    database = store.database
    assert isinstance(database, Postgres)
    with database.transaction(sync=True):
        ticket = store.queue.ticket(thread, to_change=True)
        if is_silent and not ticket:  # it was cancelled, and its worker never heard
            database.evict(lock_of(thread))
        if not ticket or ticket.job != job:
            return ""
        database.evict(lock_of(thread))
        step = store.steps.head(thread).number
        deaths = 1 + (ticket.deaths if step - ticket.step < _FORGIVEN_AFTER_STEPS else 0)
        if deaths < MOST_DEATHS:
            store.queue.add(thread, deaths=deaths, step=step, is_urgent=True)
            unkept = "; ".join(unkept_work(branch_so_far(store.steps.head(thread), store)))
            left = f". Only that worker's folder, {store.threads.get(thread).workspace}, holds {unkept}"
            return f"lost its worker, and is queued again{left if unkept else ''}"
        store.queue.end(thread, job)
        error = f"{deaths} workers in a row died while running this thread. Find the cause in its history, then resume."
        database.write(update(THREAD).where(THREAD.c.id == thread).values(error=error))
        return f"has lost {deaths} workers, and is given up"
