"""The search index. It holds terms and offsets, never text, and is rebuilt from the log whenever it is missing."""

import json
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Row, bindparam, delete, exists, insert, select, text

from eca.core.database import Database
from eca.core.log import Log, line_back, records_on
from eca.core.tables import EMBEDDING, PASSAGE, RECORD
from eca.memory.entities import entities
from eca.memory.events import Event, Events
from eca.memory.terms import terms
from eca.memory.traits import traits

# Records are indexed in the order of their branch, so all before an indexed one are too.
_unindexed = line_back(lambda line: ~exists().where(PASSAGE.c.record == line.c.id))
_UNINDEXED = records_on(_unindexed).where(~exists().where(PASSAGE.c.record == RECORD.c.id))
_since = line_back(lambda line: line.c.parent > bindparam("after"))
_PASSAGES = select(PASSAGE).join(_since, PASSAGE.c.record == _since.c.id).order_by(PASSAGE.c.id)
_ADD = insert(PASSAGE)
_ADD_TERMS = text("INSERT INTO passage_terms (rowid, terms) VALUES (:id, :terms)")
_COUNTS = text("SELECT term, cnt FROM passage_terms_counts WHERE term IN :terms").bindparams(
    bindparam("terms", expanding=True)
)
_USES = text("SELECT json_group_array(doc) FROM passage_terms_uses WHERE term = :term AND doc >= :first")


class Index:
    def __init__(self, database: Database, log: Log, events: Events) -> None:
        self._database = database
        self._log = log
        self._events = events

    def update(self, head: int) -> None:
        """Index whatever is new on the branch that ends in `head`."""
        with self._database.transaction():
            for record in self._log.select(_UNINDEXED, head=head):
                if event := self._events.of(record):
                    self._add(event)

    def passages(self, head: int, after: int) -> Sequence[Row[*tuple[Any, ...]]]:
        """Those of the branch's records after that one, in order."""
        return self._database.rows(_PASSAGES, {"head": head, "after": after}) if head > after else []

    def has(self, passage: int) -> bool:
        return bool(self._database.rows(select(PASSAGE.c.id).where(PASSAGE.c.id == passage)))

    def counts(self, wanted: Collection[str]) -> dict[str, int]:
        """How often each term is used, on any branch."""
        return {row.term: row.cnt for row in self._database.rows(_COUNTS, {"terms": list(wanted)})}

    def uses(self, term: str, first: int) -> Counter[int]:
        """How often a term is used in each passage from `first` on. As one JSON value, they come ten times faster."""
        return Counter(json.loads(self._database.rows(_USES, {"term": term, "first": first})[0][0]))

    def _add(self, event: Event) -> None:
        about: dict[str, object] = {"record": event.record.id, "kind": event.kind, "at": event.record.at}
        about |= {"speaker": event.speaker, "session": event.session or event.day}
        title = [] if event.is_message else terms(event.title)
        for start, stop in event.passages():
            passage = event.text[start:stop]
            words = terms(passage) + (title if start == 0 else [])
            names = {term for entity in entities(event, passage) for term in entity.terms}
            row = about | {"start": start, "stop": stop, "terms": len(words), "traits": traits(event, passage)}
            self._database.write(
                _ADD_TERMS, {"id": self._database.write(_ADD, row), "terms": " ".join([*words, *names])}
            )


def empty_index(database: Database) -> None:
    """FTS5 cannot delete a row whose text it does not hold, so removing any thread drops the whole index."""
    with database.transaction():
        database.write(text("INSERT INTO passage_terms (passage_terms) VALUES ('delete-all')"))
        database.write(delete(PASSAGE))
        database.write(delete(EMBEDDING))
