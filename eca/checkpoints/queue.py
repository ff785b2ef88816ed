"""The queue of threads that workers must run.

The procrastinate library stores the jobs. Each queued thread also has a ticket, which names the only job that may run
the thread. If a job was presumed dead and comes back, the ticket shows that it has been replaced.
"""

from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import ColumnElement, bindparam, delete, insert, select

from eca.core.database import Database
from eca.core.tables import THREAD, TICKET

if TYPE_CHECKING:
    from procrastinate.manager import JobManager

TASK = "run_thread"
_STAGE = THREAD.alias()
_TICKET = select(TICKET.c.job, TICKET.c.deaths, TICKET.c.step).where(TICKET.c.thread == bindparam("thread"))
_WITH_TICKET = select(TICKET.c.thread).join(THREAD, THREAD.c.id == TICKET.c.thread)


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
        """The children of the thread or of its stages that have a ticket, because they are queued or running."""
        return {name for (name,) in self._database.rows(_WITH_TICKET.where(_is_child_of(parent)))}

    def has_work(self, owner: str, parent: str) -> bool:
        """Whether `owner` or a child of `parent` has a ticket.

        This is one query, because a job that ends hands its work from a child to the parent, or back, at any moment.
        """
        query = _WITH_TICKET.where((THREAD.c.id == owner) | _is_child_of(parent))
        return bool(self._database.rows(query.limit(1)))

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


def _is_child_of(parent: str) -> ColumnElement[bool]:
    stages = select(_STAGE.c.id).where(_STAGE.c.parent == parent, _STAGE.c.relation == "stage")
    return ((THREAD.c.parent == parent) | THREAD.c.parent.in_(stages)) & (THREAD.c.relation != "fork")


def _job_manager() -> "JobManager":
    """A job manager that opens no connection of its own. Each call is given eca's connection."""
    from procrastinate import SyncPsycopgConnector
    from procrastinate.manager import JobManager

    return JobManager(SyncPsycopgConnector())
