"""The SQLite file: opening it, migrating it, and writing to it in transactions."""

import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Executable, Row, StaticPool, create_engine
from sqlalchemy.exc import DBAPIError

from eca.core.errors import EcaError
from eca.core.home import Home
from eca.core.locks import holding

# The newest migration. Knowing it here saves importing Alembic on every start.
REVISION = "0003"
_MIGRATIONS = Path(__file__).with_name("migrations")
_BUSY_SECONDS = 60

Values = Mapping[str, Any] | Sequence[Mapping[str, Any]]


class Database:
    """One connection, shared with LangGraph's saver so that a checkpoint and its step commit together."""

    def __init__(self, home: Home) -> None:
        home.create()
        self.path = home.database
        self._lock = threading.RLock()
        with self._explained():
            self.driver = sqlite3.connect(self.path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False)
            engine = create_engine(
                "sqlite://", creator=lambda: self.driver, poolclass=StaticPool, isolation_level="AUTOCOMMIT"
            )
            self.connection = engine.connect()
            if self._revision() != REVISION:
                busy = f"Another eca is upgrading {self.path}. Try again when it has finished."
                with holding(home.lock("migration"), busy=busy, patience=_BUSY_SECONDS):
                    self._migrate()

    def close(self) -> None:
        """Closing folds the write-ahead log into the file, which otherwise stays at twice the size."""
        with self._lock:
            self.connection.close()
            self.driver.close()

    def size(self) -> int:
        with self._lock, self._explained():
            return int(
                self.driver.execute(
                    "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
                ).fetchone()[0]
            )

    def shrink(self) -> None:
        """Give the space of deleted rows back to the file system."""
        with self._lock, self._explained():
            self.driver.execute("VACUUM")

    def rows(self, statement: Executable, values: Values | None = None) -> Sequence[Row[*tuple[Any, ...]]]:
        with self._lock, self._explained():
            return self.connection.execute(statement, values).all()

    def write(self, statement: Executable, values: Values | None = None) -> int:
        """Run a statement, in the open transaction if there is one. Returns the id of the row that it inserted."""
        with self.transaction():
            return self.connection.execute(statement, values).lastrowid

    @contextmanager
    def transaction(self, *, sync: bool = False) -> Iterator[None]:
        """Any commit survives a kill. With `sync` it survives a power cut too, and so does every earlier one."""
        with self._lock, self._explained():
            if self.driver.in_transaction:
                yield
                return
            self.driver.execute(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
            try:
                self.driver.execute("BEGIN IMMEDIATE")
                yield
                self.driver.commit()
            except BaseException:
                self.driver.rollback()
                raise

    def _revision(self) -> str | None:
        if not self.driver.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").fetchone():
            return None
        return str(self.driver.execute("SELECT max(version_num) FROM alembic_version").fetchone()[0])

    def _migrate(self) -> None:
        from alembic import command
        from alembic.config import Config

        found = self._revision()
        if found and found > REVISION:
            raise EcaError(f"{self.path} was written by a newer eca (format {found}). Upgrade eca to open it.")
        config = Config(attributes={"connection": self.connection})
        config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        self.driver.execute("PRAGMA journal_mode = WAL")
        with self.transaction(sync=True):
            command.upgrade(config, "head")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, DBAPIError) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            if getattr(cause, "sqlite_errorcode", None) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                remedy = "Restore it from a backup, or move it aside to start afresh."
            else:
                remedy = "Check that its disk has room and that you can write to it, then try again."
            raise EcaError(f"Cannot use the database {self.path}: {cause}. {remedy}") from error
