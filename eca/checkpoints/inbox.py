"""Messages for a running thread. Any process may add or withdraw one; only the thread's own run delivers them."""

from contextlib import ExitStack

from sqlalchemy import bindparam, delete, insert, select

from eca.checkpoints.in_flight import InFlight
from eca.checkpoints.log import Log
from eca.checkpoints.steps import Steps
from eca.checkpoints.threads import Threads, lock_name
from eca.core.database import Database
from eca.core.hooks import HeldMessage
from eca.core.records import Steering
from eca.core.tables import INBOX

# On PostgreSQL, FOR SHARE makes a reader wait for a withdrawal that is under way. SQLite does not need it: there the
# withdrawal blocks the step that a run must store before it reads.
_WAITING = select(INBOX).where(INBOX.c.thread == bindparam("thread")).order_by(INBOX.c.id).with_for_update(read=True)


class Inbox:
    def __init__(self, database: Database, thread: str) -> None:
        self._database = database
        self._thread = thread

    def add(self, text: str) -> None:
        with self._database.transaction(sync=True):
            self._database.write(insert(INBOX), {"thread": self._thread, "text": text})

    def waiting(self) -> Steering | None:
        """All waiting messages, joined into one record. They stay in the inbox until `clear` is called.

        A run may deliver them only at the steps that `withdraw` knows of: in `recall`, and after the task's end.
        """
        rows = self._database.rows(_WAITING, {"thread": self._thread})
        return Steering(text="\n\n".join(row.text for row in rows), through=rows[-1].id) if rows else None

    def clear(self, taken: Steering | None) -> None:
        """Delete the messages that `taken` contains. Call this only after that record is in the log."""
        if taken:
            self._database.write(delete(INBOX).where(INBOX.c.thread == self._thread, INBOX.c.id <= taken.through))

    def withdraw(self) -> list[str]:
        """Remove and return the messages that have not been delivered, oldest first.

        Raises `Busy`, and removes nothing, while a run is at a step that reads the inbox. Try again shortly.
        """
        with ExitStack() as locks, self._database.transaction(sync=True):
            removal = delete(INBOX).where(INBOX.c.thread == self._thread).returning(INBOX.c.id, INBOX.c.text)
            rows = sorted(self._database.rows(removal), key=lambda row: row.id)
            delivered = self._lock_out_readers(locks) if rows else 0
            return [row.text for row in rows if row.id > delivered]

    def _lock_out_readers(self, locks: ExitStack) -> int:
        """Lock the thread, and each of its stages, whose next step reads the inbox.

        Returns the id of the last message that a killed run had logged but not yet cleared, or 0.
        """
        database, threads, delivered = self._database, Threads(self._database), 0
        stages = [each.id for each in threads.children(self._thread) if each.is_stage]
        for reader in [self._thread, *stages] if threads.find(self._thread) else []:
            head = Steps(database).head(reader)
            if head.agent_next == "recall" or (head.next is None and reader == self._thread):
                busy = f"Thread {reader} is reading its messages. Try again in a moment."
                locks.enter_context(database.holding(lock_name(reader), busy=busy, timeout=0))
            logged = InFlight.after(head.state.head, Log(database)).records
            delivered = max([delivered, *(each.through for each in logged if isinstance(each, Steering | HeldMessage))])
        return delivered
