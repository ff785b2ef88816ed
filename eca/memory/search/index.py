"""The search index. It holds terms and offsets, never text, and is rebuilt from the log whenever it is missing."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, bindparam, delete, exists, insert, select

from eca.checkpoints.log import Log, ancestry_query, records_query
from eca.core.database import Database
from eca.core.tables import EMBEDDING, PASSAGE, RECORD
from eca.memory.events import MemoryEvent, MemoryEvents
from eca.memory.search.entities import entities
from eca.memory.search.postings import Postings
from eca.memory.search.terms import terms
from eca.memory.search.traits import traits

# Records are indexed in the order of their branch, so every record before an indexed one is indexed too.
_unindexed = ancestry_query(lambda line: ~exists().where(PASSAGE.c.record == line.c.id))
_UNINDEXED = records_query(_unindexed).where(~exists().where(PASSAGE.c.record == RECORD.c.id))
_since = ancestry_query(lambda line: line.c.parent > bindparam("after"))
_PASSAGES = select(PASSAGE).join(_since, PASSAGE.c.record == _since.c.id).order_by(PASSAGE.c.id)
_IS_INDEXED = select(PASSAGE.c.id).where(PASSAGE.c.record == bindparam("record")).limit(1)
_ADD = insert(PASSAGE)


class Index:
    def __init__(self, database: Database, log: Log, events: MemoryEvents) -> None:
        self._database = database
        self._log = log
        self._events = events
        self.postings = Postings.of(database)

    def update(self, head: int) -> None:
        """Index whatever is new on the branch that ends in `head`."""
        with self._database.transaction():
            events = list(filter(None, map(self._events.of, self._log.select(_UNINDEXED, head=head))))
            if events:
                self._database.lock_for_transaction(f"index {events[0].record.id}")
                if self._database.rows(_IS_INDEXED, {"record": events[0].record.id}):
                    return self.update(head)  # a fork with the same history indexed it first
            for event in events:
                self._add(event)
        return None

    def passages(self, head: int, after: int) -> Sequence[Row[*tuple[Any, ...]]]:
        """Return the passages of the branch that ends in `head`, in order, from the records after `after`."""
        return self._database.rows(_PASSAGES, {"head": head, "after": after}) if head > after else []

    def has(self, passage: int) -> bool:
        return bool(self._database.rows(select(PASSAGE.c.id).where(PASSAGE.c.id == passage)))

    def _add(self, event: MemoryEvent) -> None:
        about: dict[str, object] = {"record": event.record.id, "kind": event.kind, "at": event.record.at}
        about |= {"speaker": event.speaker, "session": event.session or event.day}
        title = [] if event.is_message else terms(event.title)
        for start, stop in event.passages():
            passage = event.text[start:stop]
            words = terms(passage) + (title if start == 0 else [])
            names = {term for entity in entities(event, passage) for term in entity.terms}
            row = about | {"start": start, "stop": stop, "terms": len(words), "traits": traits(event, passage)}
            self.postings.add(self._database.add(_ADD, row), [*words, *names])


def empty_index(database: Database) -> None:
    with database.transaction():
        database.write(Postings.of(database).EMPTY)
        database.write(delete(PASSAGE))
        database.write(delete(EMBEDDING))
