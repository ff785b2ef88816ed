"""The SQLite backend: one file in the state folder, with one writer at a time. Its locks are files in that folder."""

import sqlite3
from contextlib import AbstractContextManager

from sqlalchemy import Insert, Table, insert, text

from eca.core import locks
from eca.core.database.base import REVISION, TIMEOUT_SECONDS, Database
from eca.core.errors import EcaError
from eca.core.home import Home
from eca.core.tables import METADATA

_RESTORE_ADVICE = "Restore it from a backup, or move it aside to start with an empty database."
_UNDECLARED = (
    "CREATE VIRTUAL TABLE passage_terms USING fts5(terms, content='', tokenize='ascii')",
    "CREATE VIRTUAL TABLE passage_terms_counts USING fts5vocab(passage_terms, row)",
    "CREATE VIRTUAL TABLE passage_terms_uses USING fts5vocab(passage_terms, instance)",
    "CREATE TABLE alembic_version ( version_num VARCHAR(32) NOT NULL, "
    "CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num) )",
    f"INSERT INTO alembic_version VALUES ('{REVISION}')",
)


class Sqlite(Database):
    dialect, failure = "sqlite", sqlite3.Error

    def __init__(self, home: Home) -> None:
        home.create()
        self._home, self.name = home, str(home.database)
        super().__init__()

    def holding(
        self, lock: str, *, busy: str, shared: bool = False, timeout: float = 0.5
    ) -> AbstractContextManager[None]:
        return locks.holding(self._home.lock(lock), busy=busy, shared=shared, timeout=timeout)

    def is_held(self, lock: str) -> bool:
        return locks.is_held(self._home.lock(lock))

    def insert_new(self, table: Table) -> Insert:
        return insert(table).prefix_with("OR IGNORE")

    def batch(self) -> AbstractContextManager[None]:
        return self.transaction()

    def lock_for_transaction(self, subject: str | None = None) -> None:
        """Do nothing, because every SQLite transaction already blocks all other writers."""

    def size(self) -> int:
        return int(self.rows(text("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"))[0][0])

    def shrink(self) -> None:
        with self.connected():
            self.driver.execute("VACUUM")

    def check_health(self) -> None:
        with self.transaction():
            (verdict,), *_ = self.rows(text("PRAGMA quick_check"))
        if verdict != "ok":
            raise EcaError(f"{self.name} is damaged: {verdict}. {_RESTORE_ADVICE}")

    def _open(self) -> sqlite3.Connection:
        return sqlite3.connect(self.name, TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False)

    def _reconnect_if_needed(self) -> None:
        """Do nothing, because a connection to a file is never lost."""

    def _begin(self, *, sync: bool) -> None:
        self.driver.execute(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
        self.driver.execute("BEGIN IMMEDIATE")

    def _migrate(self) -> None:
        """A new database is made directly, since loading Alembic would take a tenth of a first run's start."""
        if self._revision():
            return super()._migrate()
        self.driver.execute("PRAGMA journal_mode = WAL")
        with self.transaction(sync=True):
            METADATA.create_all(self.connection, checkfirst=False)
            for statement in _UNDECLARED:
                self.driver.execute(statement)
        return None

    def _translate_error(self, cause: BaseException) -> EcaError:
        is_damaged = getattr(cause, "sqlite_errorcode", None) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
        remedy = (
            _RESTORE_ADVICE
            if is_damaged
            else "Check that its disk has room and that you can write to it, then try again."
        )
        return EcaError(f"Cannot use the database {self.name}: {cause}. {remedy}")
