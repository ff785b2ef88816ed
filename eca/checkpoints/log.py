"""The append-only log. Each record names its parent, so a thread's records are its head and the head's ancestors."""

import time
from collections.abc import Callable, Collection
from typing import Any

from sqlalchemy import CTE, ColumnElement, Select, bindparam, insert, select, true

from eca.core import children, hooks, stages  # noqa: F401 - they register their kinds of record
from eca.core.database import Database
from eca.core.errors import EcaError
from eca.core.faults import fault_point
from eca.core.records import KINDS, Record
from eca.core.tables import RECORD

_RECORDS = select(RECORD.c.id, RECORD.c.kind, RECORD.c.at, RECORD.c.data)
_SOME = _RECORDS.where(RECORD.c.id.in_(bindparam("ids", expanding=True)))
_CHILDREN = _RECORDS.where(RECORD.c.parent == bindparam("parent")).order_by(RECORD.c.id)


def ancestry_query(goes_on: Callable[[CTE], ColumnElement[bool]] = lambda line: true()) -> CTE:
    """A query for the record `head` and its ancestors, up to and including the first for which `goes_on` is false."""
    columns = select(RECORD.c.id, RECORD.c.parent, RECORD.c.kind)
    line = columns.where(RECORD.c.id == bindparam("head")).cte(recursive=True)
    return line.union_all(columns.join(line, RECORD.c.id == line.c.parent).where(goes_on(line)))


def records_query(line: CTE) -> Select[*tuple[Any, ...]]:
    """A query for the full records whose ids `line` lists, oldest first."""
    return _RECORDS.join(line, RECORD.c.id == line.c.id).order_by(RECORD.c.id)


_ANCESTORS = records_query(ancestry_query(lambda line: line.c.parent > bindparam("after")))
_NEAREST = records_query(ancestry_query(lambda line: line.c.kind != bindparam("kind"))).where(
    RECORD.c.kind == bindparam("kind")
)


class Log:
    def __init__(self, database: Database) -> None:
        self._database = database

    def append(self, parent: int | None, record: Record) -> None:
        """Store the record, sync it to disk, and set its id."""
        data, record.at = record.model_dump_json(exclude_defaults=True), record.at or time.time()
        fault_point(f"journal.before.{record.kind}")
        with self._database.transaction(sync=True):
            row = {"parent": parent, "kind": record.kind, "at": record.at, "data": data}
            record.id = self._database.add(insert(RECORD), row)
        fault_point(f"journal.after.{record.kind}")

    def get(self, record_id: int) -> Record | None:
        return self.get_many([record_id]).get(record_id)

    def get_many(self, ids: Collection[int]) -> dict[int, Record]:
        """The records with these ids, by id. Unknown ids are left out."""
        return {record.id: record for record in self.select(_SOME, ids=list(ids))}

    def children(self, parent: int) -> list[Record]:
        return self.select(_CHILDREN, parent=parent)

    def child(self, parent: int, kind: type[Record]) -> Record | None:
        return next((each for each in self.children(parent) if type(each) is kind), None)

    def nearest(self, head: int, kind: type[Record]) -> Record | None:
        """The latest record of a kind on the branch that ends in `head`."""
        return next(iter(self.select(_NEAREST, head=head, kind=kind.kind)), None)

    def ancestors(self, head: int, after: int = 0) -> list[Record]:
        """The records of the branch that ends in `head`, oldest first. Only ids greater than `after` are included."""
        return self.select(_ANCESTORS, head=head, after=after) if head > after else []

    def select(self, statement: Select[*tuple[Any, ...]], **values: object) -> list[Record]:
        return [_load(*row) for row in self._database.rows(statement, values)]


def _load(record_id: int, kind: str, at: float, data: str) -> Record:
    if kind not in KINDS:
        raise EcaError(f"This thread has a `{kind}` record, which was written by a newer eca. Upgrade eca to open it.")
    record = KINDS[kind].model_validate_json(data)
    record.id, record.at = record_id, at
    return record
