"""What both kinds have in common: one connection, its transactions, its locks and the migrations."""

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
REVISION = "0005"
TIMEOUT_SECONDS = 60
_MIGRATIONS = Path(__file__).parents[1] / "migrations"

Values = Mapping[str, Any] | Sequence[Mapping[str, Any]]


class Disconnected(EcaError):
    """The connection to the server is lost, and every lock with it."""


class Database(ABC):
    dialect: ClassVar[str]
    failure: ClassVar[type[Exception]]  # the driver's
    name: str  # fit to print
    driver: Any

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._in_transaction = False
        self.connect()
        with self.using():
            if self._revision() != REVISION:
                with self.upgrading():
                    self._migrate()

    def connect(self) -> None:
        with self._explained():
            self.driver = self._open()
            options = {"poolclass": StaticPool, "pool_reset_on_return": None, "isolation_level": "AUTOCOMMIT"}
            engine = create_engine(f"{self.dialect}://", creator=lambda: self.driver, **options)
            event.listen(engine, "handle_error", _keep_the_connection)
            self.connection = engine.connect()

    def close(self) -> None:
        """Closing folds SQLite's write-ahead log into the file, which otherwise stays at twice the size."""
        with self._lock, suppress(DBAPIError):
            self.driver.close() if self.is_lost else self.connection.close()
            self.driver.close()

    def rows(self, statement: Executable, values: Values | None = None) -> Sequence[Row[*tuple[Any, ...]]]:
        with self.using():
            return self.connection.execute(statement, values).all()

    def write(self, statement: Executable, values: Values | None = None) -> None:
        """In the open transaction, if there is one."""
        with self.transaction():
            self.connection.execute(statement, values)

    def add(self, statement: Insert, row: Mapping[str, Any]) -> int:
        """Returns the row's id."""
        with self.transaction():
            return int(next(iter(self.connection.execute(statement, row).inserted_primary_key or ())))

    @contextmanager
    def transaction(self, *, sync: bool = False) -> Iterator[None]:
        """Any commit survives a kill. With `sync` it survives a power cut too, and so does every earlier one."""
        with self.using():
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
    def using(self) -> Iterator[None]:
        """Around any use of the connection."""
        with self._lock, self._explained():
            self._refresh()
            yield

    def upgrading(self) -> AbstractContextManager[None]:
        busy = f"Another eca is upgrading {self.name}. Try again when it has finished."
        return self.holding("migration", busy=busy, timeout=TIMEOUT_SECONDS)

    @property
    def is_lost(self) -> bool:
        return False

    @abstractmethod
    def holding(
        self, lock: str, *, busy: str, shared: bool = False, timeout: float = 0.5
    ) -> AbstractContextManager[None]:
        """Hold a lock that ends with this process, or raise `Busy`."""

    @abstractmethod
    def is_held(self, lock: str) -> bool: ...

    @abstractmethod
    def insert_new(self, table: Table) -> Insert:
        """It passes over a row that is there already."""

    @abstractmethod
    def batch(self) -> AbstractContextManager[None]:
        """Around many writes that need not commit together, where that is quicker."""

    @abstractmethod
    def exclude(self, subject: str | None = None) -> None:
        """Until this transaction ends, keep out any other that names this subject or, with none, that writes."""

    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def shrink(self) -> None:
        """Free the space of deleted rows."""

    @abstractmethod
    def examine(self) -> None:
        """Raise if it is damaged."""

    @abstractmethod
    def _open(self) -> Any: ...

    @abstractmethod
    def _refresh(self) -> None: ...

    @abstractmethod
    def _begin(self, *, sync: bool) -> None: ...

    @abstractmethod
    def _explain(self, cause: BaseException) -> EcaError: ...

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
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (self.failure, DBAPIError) as error:
            raise self._explain(getattr(error, "orig", None) or error) from error


def _keep_the_connection(context: ExceptionContext) -> None:
    """SQLAlchemy would close it after a Ctrl-C, and our locks and its transaction are not its to end."""
    context.is_disconnect = False
