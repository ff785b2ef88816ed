"""The queue of threads that workers must run.

The procrastinate library stores the jobs. Each queued thread also has a ticket, which names the only job that may run
the thread. If a job was presumed dead and comes back, the ticket shows that it has been replaced.
"""

from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import bindparam, delete, insert, select

from eca.core.database import Database
from eca.core.tables import THREAD, TICKET

if TYPE_CHECKING:
    from procrastinate.manager import JobManager

TASK = "run_thread"
_TICKET = select(TICKET.c.job, TICKET.c.deaths, TICKET.c.step).where(TICKET.c.thread == bindparam("thread"))


class Ticket(NamedTuple):
    """A row of the `ticket` table. `TicketRow` describes the fields."""

    job: int
    deaths: int
    step: int


class Queue:
    def __init__(self, database: Database) -> None:
        self._database = database

    def ticket(self, thread: str, *, for_update: bool = False) -> Ticket | None:
        """The thread's ticket, if it has one. `for_update` locks the ticket until the open transaction ends."""
        if for_update:
            self._database.lock_for_transaction(f"ticket {thread}")
        return next(map(Ticket._make, self._database.rows(_TICKET, {"thread": thread})), None)

    def queued_children(self, parent: str) -> set[str]:
        """The thread's children that have a ticket, because they are queued or running."""
        query = select(TICKET.c.thread).join(THREAD, THREAD.c.id == TICKET.c.thread)
        return {
            name for (name,) in self._database.rows(query.where(THREAD.c.parent == parent, THREAD.c.relation != "fork"))
        }

    def add(self, thread: str, *, deaths: int = 0, step: int = 0, is_urgent: bool = False) -> None:
        """Queue a new job for the thread, in place of any job that it already has."""
        from procrastinate.jobs import Job

        job = Job(
            queue="eca",
            task_name=TASK,
            task_kwargs={"thread": thread},
            lock=thread,
            queueing_lock=None,
            priority=int(is_urgent),
        )
        with self._database.transaction(sync=True):
            self.cancel(thread)
            job_id = _job_manager().defer_job(job, self._database.driver).id
            self._database.write(insert(TICKET), {"thread": thread, "job": job_id, "deaths": deaths, "step": step})

    def cancel(self, thread: str) -> bool:
        """Remove the thread from the queue, and tell its worker, if any, to stop. Return whether it was queued."""
        with self._database.transaction(sync=True):
            if ticket := self.ticket(thread, for_update=True):
                _job_manager().cancel_job_by_id(
                    ticket.job, abort=True, delete_job=True, connection=self._database.driver
                )
                self.end(thread, ticket.job)
        return bool(ticket)

    def end(self, thread: str, job: int) -> None:
        """Delete the thread's ticket, if the ticket still names this job."""
        with self._database.transaction(sync=True):
            self._database.write(delete(TICKET).where(TICKET.c.thread == thread, TICKET.c.job == job))


def _job_manager() -> "JobManager":
    """A job manager that opens no connection of its own. Each call is given eca's connection."""
    from procrastinate import SyncPsycopgConnector
    from procrastinate.manager import JobManager

    return JobManager(SyncPsycopgConnector())
