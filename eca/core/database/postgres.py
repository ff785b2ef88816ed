"""The PostgreSQL backend, which many machines can share.

Locks are advisory locks, taken on the same connection that the process writes through. That connection is never
reopened while the process believes that it holds a lock. So a process that has lost a lock cannot write.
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

# Timeouts and keepalives, so that each side soon notices when the other is frozen or disconnected.
_CLIENT_OPTIONS = {"connect_timeout": 10, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 30_000}
_SERVER_OPTIONS = """SET idle_in_transaction_session_timeout = '20s'; SET tcp_keepalives_idle = 10;
SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4; SET client_encoding = 'UTF8'"""
_EVICT = """SELECT pg_terminate_backend(pid) FROM pg_locks
WHERE locktype = 'advisory' AND granted AND ((classid::bigint << 32) | objid::bigint) = %s AND pid <> pg_backend_pid()
AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"""


class Postgres(Database):
    dialect, failure = "postgresql+psycopg", psycopg.Error

    def __init__(self, home: Home) -> None:
        home.create()
        self.conninfo = _conninfo(home.database_url)
        parameters = conninfo_to_dict(self.conninfo)
        self.name = (
            f"postgresql://{parameters.get('host', '')}:{parameters.get('port', 5432)}/{parameters.get('dbname', '')}"
        )
        self._held = Counter[str]()
        super().__init__()

    @property
    def is_disconnected(self) -> bool:
        return bool(self.driver.closed)

    @contextmanager
    def holding(self, lock: str, *, busy: str, shared: bool = False, timeout: float = 0.5) -> Iterator[None]:
        suffix, deadline = "_shared" if shared else "", time.monotonic() + timeout
        while not self._try_lock(lock, suffix):
            if time.monotonic() > deadline:
                raise Busy(busy)
            time.sleep(0.02)
        try:
            yield
        finally:
            with self._lock, suppress(psycopg.OperationalError):
                self._held[lock] -= 1
                self.driver.execute(f"SELECT pg_advisory_unlock{suffix}(%s)", [_lock_id(lock)])

    def is_held(self, lock: str) -> bool:
        return bool(self._held[lock]) or not self._scalar("SELECT pg_try_advisory_xact_lock_shared(%s)", _lock_id(lock))

    def evict(self, lock: str) -> None:
        """Terminate the connection of the process that holds this lock."""
        with self.connected():
            self.driver.execute(_EVICT, [_lock_id(lock)])

    def insert_new(self, table: Table) -> Insert:
        return insert(table).on_conflict_do_nothing()

    def batch(self) -> AbstractContextManager[None]:
        """Start no transaction. Two transactions that stored the same blobs in different orders would deadlock."""
        return nullcontext()

    def lock_for_transaction(self, subject: str | None = None) -> None:
        if subject:
            self._scalar("SELECT pg_advisory_xact_lock(%s)", _lock_id(subject))
        else:
            self.driver.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            self.driver.execute("LOCK thread, record, step, passage, fact IN EXCLUSIVE MODE")

    def size(self) -> int:
        return int(self._scalar("SELECT pg_database_size(current_database())"))

    def shrink(self) -> None:
        with self.connected():
            self.driver.execute("VACUUM blob, record, step")

    def check_health(self) -> None:
        if self._scalar("SELECT pg_is_in_recovery()"):
            raise EcaError(f"{self.name} is a read-only standby. Set ECA_DATABASE_URL to the primary server.")

    def _try_lock(self, lock: str, suffix: str) -> bool:
        with self.connected():
            if (
                self._held[lock] and not suffix
            ):  # the server would also grant it to another Python thread of this process
                return False
            is_taken = bool(self._scalar(f"SELECT pg_try_advisory_lock{suffix}(%s)", _lock_id(lock)))
            self._held[lock] += is_taken
            return is_taken

    def _scalar(self, query: str, *values: object) -> Any:
        with self.connected():
            return self.driver.execute(query, values).fetchone()[0]

    def _open(self) -> psycopg.Connection:
        driver = psycopg.connect(self.conninfo, autocommit=True)
        driver.execute(_SERVER_OPTIONS)
        return driver

    def connect(self) -> None:
        super().connect()
        self.driver.adapters.register_dumper(str, _WithoutNul)

    def _reconnect_if_needed(self) -> None:
        if self.is_disconnected and not (self._held.total() or self._in_transaction):
            self.connect()

    def _begin(self, *, sync: bool) -> None:
        self.driver.execute("BEGIN" if sync else "BEGIN; SET LOCAL synchronous_commit = off")

    def _translate_error(self, cause: BaseException) -> EcaError:
        message = f"Cannot use the database {self.name}: {one_line(str(cause), 300).rstrip('.')}."
        if not hasattr(self, "driver") or self.is_disconnected:
            return Disconnected(
                f"{message} Check that it is running and that ECA_DATABASE_URL is right, then try again."
            )
        return EcaError(f"{message} Fix that problem, then try again.")


class _WithoutNul(StrDumperUnknown):
    """Replaces NUL, which a title or summary may contain but PostgreSQL's text cannot. The JSON log keeps it."""

    def dump(self, obj: str) -> Any:
        return super().dump(obj.replace("\0", "\ufffd"))


def _conninfo(url: str) -> str:
    """Convert the URL to a connection string. Errors must not quote the URL, since it can contain a password."""
    url = re.sub(r"^postgres(ql)?\+\w+:", "postgresql:", url)
    with suppress(psycopg.Error):
        parameters = conninfo_to_dict(url)
        # An unescaped @ or / in a password would put part of the password in these fields, which are printed.
        is_well_formed = not any("@" in str(parameters.get(key, "")) for key in ("host", "port", "dbname"))
        if is_well_formed and url.startswith(("postgresql://", "postgres://")):
            return make_conninfo(**(_CLIENT_OPTIONS | parameters))  # type: ignore[arg-type]
    raise UsageError(
        "ECA_DATABASE_URL must have the form postgresql://USER:PASSWORD@HOST/NAME, "
        "with special characters in the password %-encoded."
    )


def _lock_id(lock: str) -> int:
    return int.from_bytes(hashlib.sha256(f"eca {lock}".encode()).digest()[:8]) >> 1
