"""The threads that workers have to run.

procrastinate keeps the jobs. A ticket names the one job that may run a thread, so a job that was given up for dead
finds, if it comes back, that it is no longer wanted.
"""

from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import bindparam, delete, insert, select

from eca.core.database import Database
from eca.core.tables import TICKET

if TYPE_CHECKING:
    from procrastinate.manager import JobManager

TASK = "run_thread"
_TICKET = select(TICKET.c.job, TICKET.c.deaths, TICKET.c.step).where(TICKET.c.thread == bindparam("thread"))


class Ticket(NamedTuple):
    job: int
    deaths: int
    step: int


class Queue:
    def __init__(self, database: Database) -> None:
        self._database = database

    def ticket(self, thread: str, *, to_change: bool = False) -> Ticket | None:
        """`to_change` keeps all others from changing it, until the open transaction ends."""
        if to_change:
            self._database.exclude(f"ticket {thread}")
        return next(map(Ticket._make, self._database.rows(_TICKET, {"thread": thread})), None)

    def add(self, thread: str, *, deaths: int = 0, step: int = 0, is_urgent: bool = False) -> None:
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
            self.withdraw(thread)
            number = _jobs().defer_job(job, self._database.driver).id
            self._database.write(insert(TICKET), {"thread": thread, "job": number, "deaths": deaths, "step": step})

    def withdraw(self, thread: str) -> bool:
        """Its worker, if it has one, is told to stop. Returns whether it had a ticket."""
        with self._database.transaction(sync=True):
            if ticket := self.ticket(thread, to_change=True):
                _jobs().cancel_job_by_id(ticket.job, abort=True, delete_job=True, connection=self._database.driver)
                self.end(thread, ticket.job)
        return bool(ticket)

    def end(self, thread: str, job: int) -> None:
        with self._database.transaction(sync=True):
            self._database.write(delete(TICKET).where(TICKET.c.thread == thread, TICKET.c.job == job))


def _jobs() -> "JobManager":
    """It opens no connection of its own."""
    from procrastinate import SyncPsycopgConnector
    from procrastinate.manager import JobManager

    return JobManager(SyncPsycopgConnector())
