"""Messages for a running thread. Any process may add one; only the holder of the thread's lock removes them."""

from sqlalchemy import bindparam, delete, insert, select

from eca.core.database import Database
from eca.core.records import Steering
from eca.core.tables import INBOX

_WAITING = select(INBOX).where(INBOX.c.thread == bindparam("thread")).order_by(INBOX.c.id)


class Inbox:
    def __init__(self, database: Database, thread: str) -> None:
        self._database = database
        self._thread = thread

    def add(self, text: str) -> None:
        with self._database.transaction(sync=True):
            self._database.write(insert(INBOX), {"thread": self._thread, "text": text})

    def waiting(self) -> Steering | None:
        """All waiting messages, joined into one record. They stay in the inbox until `clear` is called."""
        rows = self._database.rows(_WAITING, {"thread": self._thread})
        return Steering(text="\n\n".join(row.text for row in rows), through=rows[-1].id) if rows else None

    def clear(self, taken: Steering | None) -> None:
        """Delete the messages that `taken` contains. Call this only after that record is in the log."""
        if taken:
            self._database.write(delete(INBOX).where(INBOX.c.thread == self._thread, INBOX.c.id <= taken.through))
