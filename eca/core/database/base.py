"""What SQLite and PostgreSQL have in common: one connection, its transactions, locks and migrations."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar

from sqlalchemy import Executable, Insert, Row, StaticPool, Table, create_engine, event, inspect, text
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import DBAPIError

from eca.core.errors import EcaError

# The newest migration. Knowing it here saves importing Alembic on every start.
REVISION = "0007"
TIMEOUT_SECONDS = 60
_MIGRATIONS = Path(__file__).parents[1] / "migrations"

Values = Mapping[str, Any] | Sequence[Mapping[str, Any]]


class Disconnected(EcaError):
    """The connection to the server was lost, which also released all of its locks."""


class Database(ABC):
    dialect: ClassVar[str]
    failure: ClassVar[type[Exception]]  # the base class of the driver's errors
    name: str  # safe to print: it contains no password
    driver: Any  # the driver's own connection

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._in_transaction = False
        self.connect()
        with self.connected():
            if self._revision() != REVISION:
                with self.upgrading():
                    self._migrate()

    def connect(self) -> None:
        with self._translating_errors():
            self.driver = self._open()
            options = {"poolclass": StaticPool, "pool_reset_on_return": None, "isolation_level": "AUTOCOMMIT"}
            engine = create_engine(f"{self.dialect}://", creator=lambda: self.driver, **options)
            event.listen(engine, "handle_error", _keep_the_connection)
            self.connection = engine.connect()

    def close(self) -> None:
        """Close the connection. SQLite then merges its write-ahead log, which would otherwise double the disk use."""
        with self._lock, suppress(DBAPIError):
            self.driver.close() if self.is_disconnected else self.connection.close()
            self.driver.close()

    def rows(self, statement: Executable, values: Values | None = None) -> Sequence[Row[*tuple[Any, ...]]]:
        with self.connected():
            return self.connection.execute(statement, values).all()

    def write(self, statement: Executable, values: Values | None = None) -> None:
        """Execute a statement in the open transaction, or in a new one if none is open."""
        with self.transaction():
            self.connection.execute(statement, values)

    def add(self, statement: Insert, row: Mapping[str, Any]) -> int:
        """Insert a row and return its id."""
        with self.transaction():
            return int(next(iter(self.connection.execute(statement, row).inserted_primary_key or ())))

    @contextmanager
    def transaction(self, *, sync: bool = False) -> Iterator[None]:
        """Run the block in a transaction, or as part of the one that is already open.

        Every commit survives the process being killed. With `sync`, this commit and all earlier ones also survive a
        power cut.
        """
        with self.connected():
            if self._in_transaction:
                yield
                return
            try:
                self._in_transaction = True
                self._begin(sync=sync)
                yield
                self.driver.commit()
            except BaseException:
                with suppress(self.failure):
                    self.driver.rollback()
                raise
            finally:
                self._in_transaction = False

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Wrap any use of the connection: lock out other Python threads, reconnect if needed, translate errors."""
        with self._lock, self._translating_errors():
            self._reconnect_if_needed()
            yield

    def upgrading(self) -> AbstractContextManager[None]:
        """Hold the lock that lets only one process migrate the database."""
        busy = f"Another eca is upgrading {self.name}. Try again when it has finished."
        return self.holding("migration", busy=busy, timeout=TIMEOUT_SECONDS)

    @property
    def is_disconnected(self) -> bool:
        return False

    @abstractmethod
    def holding(
        self, lock: str, *, busy: str, shared: bool = False, timeout: float = 0.5
    ) -> AbstractContextManager[None]:
        """Hold a named lock, which is also released if this process dies. On timeout, raise `Busy(busy)`."""

    @abstractmethod
    def is_held(self, lock: str) -> bool: ...

    @abstractmethod
    def insert_new(self, table: Table) -> Insert:
        """An INSERT statement that skips a row that already exists."""

    @abstractmethod
    def batch(self) -> AbstractContextManager[None]:
        """Group many writes that need not be atomic into one transaction, if this database is faster that way."""

    @abstractmethod
    def lock_for_transaction(self, subject: str | None = None) -> None:
        """Lock `subject` until the open transaction ends. With no subject, block all other writers."""

    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def shrink(self) -> None:
        """Free the space of deleted rows."""

    @abstractmethod
    def check_health(self) -> None:
        """Raise `EcaError` if the database is damaged or cannot be written."""

    @abstractmethod
    def _open(self) -> Any: ...

    @abstractmethod
    def _reconnect_if_needed(self) -> None: ...

    @abstractmethod
    def _begin(self, *, sync: bool) -> None: ...

    @abstractmethod
    def _translate_error(self, cause: BaseException) -> EcaError: ...

    def _revision(self) -> str | None:
        if not inspect(self.connection).has_table("alembic_version"):
            return None
        return str(self.rows(text("SELECT max(version_num) FROM alembic_version"))[0][0])

    def _migrate(self) -> None:
        from alembic import command
        from alembic.config import Config

        found = self._revision()
        if found and found > REVISION:
            raise EcaError(f"{self.name} was written by a newer eca (format {found}). Upgrade eca to open it.")
        config = Config(attributes={"connection": self.connection})
        config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        with self.transaction(sync=True):
            command.upgrade(config, "head")

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (self.failure, DBAPIError) as error:
            raise self._translate_error(getattr(error, "orig", None) or error) from error


def _keep_the_connection(context: ExceptionContext) -> None:
    """Stop SQLAlchemy from closing the connection after Ctrl-C, which would end our locks and our transaction."""
    context.is_disconnect = False
