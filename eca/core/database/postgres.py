"""A server that many machines share.

A lock is an advisory lock of the one connection through which its holder writes, and that is never opened again while
a lock is thought to be held. So whoever has lost a lock cannot write: every write is fenced.
"""

import hashlib
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import Insert, Table
from sqlalchemy.dialects.postgresql import insert

from eca.core.database.base import Database, Disconnected
from eca.core.errors import EcaError, UsageError
from eca.core.home import Home
from eca.core.locks import Busy
from eca.core.text import one_line

# So that each side soon notices when the other is frozen or cut off.
_CLIENT = {"connect_timeout": 10, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 30_000}
_SERVER = """SET idle_in_transaction_session_timeout = '20s'; SET tcp_keepalives_idle = 10;
SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4; SET client_encoding = 'UTF8'"""
_EVICT = """SELECT pg_terminate_backend(pid) FROM pg_locks
WHERE locktype = 'advisory' AND granted AND ((classid::bigint << 32) | objid::bigint) = %s AND pid <> pg_backend_pid()
AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"""


class Postgres(Database):
    dialect, failure = "postgresql+psycopg", psycopg.Error

    def __init__(self, home: Home) -> None:
        home.create()
        self.conninfo = _conninfo(home.database_url)
        given = conninfo_to_dict(self.conninfo)
        self.name = f"postgresql://{given.get('host', '')}:{given.get('port', 5432)}/{given.get('dbname', '')}"
        self._held = Counter[str]()
        super().__init__()

    @property
    def is_lost(self) -> bool:
        return bool(self.driver.closed)

    @contextmanager
    def holding(self, lock: str, *, busy: str, shared: bool = False, timeout: float = 0.5) -> Iterator[None]:
        kind, deadline = "_shared" * shared, time.monotonic() + timeout
        while not self._take(lock, kind):
            if time.monotonic() > deadline:
                raise Busy(busy)
            time.sleep(0.02)
        try:
            yield
        finally:
            with self._lock, suppress(psycopg.OperationalError):
                self._held[lock] -= 1
                self.driver.execute(f"SELECT pg_advisory_unlock{kind}(%s)", [_key(lock)])

    def is_held(self, lock: str) -> bool:
        return bool(self._held[lock]) or not self._value("SELECT pg_try_advisory_xact_lock_shared(%s)", _key(lock))

    def evict(self, lock: str) -> None:
        """End the connection of whoever holds it."""
        with self.using():
            self.driver.execute(_EVICT, [_key(lock)])

    def insert_new(self, table: Table) -> Insert:
        return insert(table).on_conflict_do_nothing()

    def batch(self) -> AbstractContextManager[None]:
        """Two transactions that stored the same contents in another order would deadlock."""
        return nullcontext()

    def exclude(self, subject: str | None = None) -> None:
        if subject:
            self._value("SELECT pg_advisory_xact_lock(%s)", _key(subject))
        else:
            self.driver.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            self.driver.execute("LOCK thread, record, step, passage, fact IN EXCLUSIVE MODE")

    def size(self) -> int:
        return int(self._value("SELECT pg_database_size(current_database())"))

    def shrink(self) -> None:
        with self.using():
            self.driver.execute("VACUUM blob, record, step")

    def examine(self) -> None:
        if self._value("SELECT pg_is_in_recovery()"):
            raise EcaError(f"{self.name} is a standby, which cannot be written. Name the primary.")

    def _take(self, lock: str, kind: str) -> bool:
        with self.using():
            if self._held[lock] and not kind:  # the server would grant it again, to another thread of this process
                return False
            is_taken = bool(self._value(f"SELECT pg_try_advisory_lock{kind}(%s)", _key(lock)))
            self._held[lock] += is_taken
            return is_taken

    def _value(self, query: str, *values: object) -> Any:
        with self.using():
            return self.driver.execute(query, values).fetchone()[0]

    def _open(self) -> psycopg.Connection:
        driver = psycopg.connect(self.conninfo, autocommit=True)
        driver.execute(_SERVER)
        return driver

    def connect(self) -> None:
        super().connect()
        self.driver.adapters.register_dumper(str, _WithoutNul)

    def _refresh(self) -> None:
        if self.is_lost and not (self._held.total() or self._in_transaction):
            self.connect()

    def _begin(self, *, sync: bool) -> None:
        self.driver.execute("BEGIN" if sync else "BEGIN; SET LOCAL synchronous_commit = off")

    def _explain(self, cause: BaseException) -> EcaError:
        said = f"Cannot use the database {self.name}: {one_line(str(cause), 300).rstrip('.')}."
        if not hasattr(self, "driver") or self.is_lost:
            return Disconnected(f"{said} Check that it is running and that ECA_DATABASE_URL is right, then try again.")
        return EcaError(f"{said} Mend that, then try again.")


class _WithoutNul(StrDumperUnknown):
    """A title or a summary may hold one, which PostgreSQL's text cannot. The log is JSON, and keeps it."""

    def dump(self, obj: str) -> Any:
        return super().dump(obj.replace("\0", "\ufffd"))


def _conninfo(url: str) -> str:
    """No error may quote it, since it can hold a password."""
    url = re.sub(r"^postgres(ql)?\+\w+:", "postgresql:", url)
    with suppress(psycopg.Error):
        given = conninfo_to_dict(url)
        # A raw @ or / in a password would leave part of it in these.
        is_whole = not any("@" in str(given.get(key, "")) for key in ("host", "port", "dbname"))
        if is_whole and url.startswith(("postgresql://", "postgres://")):
            return make_conninfo(**(_CLIENT | given))  # type: ignore[arg-type]
    raise UsageError(
        "ECA_DATABASE_URL must be as postgresql://USER:PASSWORD@HOST/NAME, with signs in the password %-encoded."
    )


def _key(lock: str) -> int:
    return int.from_bytes(hashlib.sha256(f"eca {lock}".encode()).digest()[:8]) >> 1
