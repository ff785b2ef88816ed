"""The append-only log. Each record names its parent, so a thread is the ancestors of its head."""

import time

from sqlalchemy import bindparam, insert, select

from eca.core.database import Database
from eca.core.errors import EcaError
from eca.core.faults import fault_point
from eca.core.records import KINDS, Record
from eca.core.tables import RECORD

_COLUMNS = (RECORD.c.id, RECORD.c.kind, RECORD.c.data)
_ONE = select(*_COLUMNS).where(RECORD.c.id == bindparam("id"))
_CHILD = select(*_COLUMNS).where(RECORD.c.parent == bindparam("parent"), RECORD.c.kind == bindparam("kind"))
_head = select(RECORD.c.id, RECORD.c.parent).where(RECORD.c.id == bindparam("head")).cte(recursive=True)
_line = _head.union_all(select(RECORD.c.id, RECORD.c.parent).join(_head, RECORD.c.id == _head.c.parent))
_ANCESTORS = select(*_COLUMNS).join(_line, RECORD.c.id == _line.c.id).order_by(RECORD.c.id)


class Log:
    def __init__(self, database: Database) -> None:
        self._database = database

    def append(self, parent: int | None, record: Record) -> None:
        """Store the record, synced to disk, and give it its id."""
        data = record.model_dump_json(exclude_defaults=True)
        fault_point(f"journal.before.{record.kind}")
        with self._database.transaction(sync=True):
            row = {"parent": parent, "kind": record.kind, "at": time.time(), "data": data}
            record.id = self._database.write(insert(RECORD), row)
        fault_point(f"journal.after.{record.kind}")

    def get(self, record_id: int) -> Record | None:
        return next((_load(*row) for row in self._database.rows(_ONE, {"id": record_id})), None)

    def child(self, parent: int, kind: type[Record]) -> Record | None:
        return next((_load(*row) for row in self._database.rows(_CHILD, {"parent": parent, "kind": kind.kind})), None)

    def ancestors(self, head: int) -> list[Record]:
        """The branch that ends in `head`, oldest first."""
        return [_load(*row) for row in self._database.rows(_ANCESTORS, {"head": head})]


def _load(record_id: int, kind: str, data: str) -> Record:
    if kind not in KINDS:
        raise EcaError(f"This thread holds a `{kind}` record, which a newer eca wrote. Upgrade eca to open it.")
    record = KINDS[kind].model_validate_json(data)
    record.id = record_id
    return record
