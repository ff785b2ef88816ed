"""Which passages use a term, and how often."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from sqlalchemy import bindparam, text

from eca.core.database import Database

_ADD = text("INSERT INTO passage_terms (rowid, terms) VALUES (:id, :terms)")
_COUNTS = text("SELECT term, cnt FROM passage_terms_counts WHERE term IN :terms").bindparams(
    bindparam("terms", expanding=True)
)
_USES = text("SELECT json_group_array(doc) FROM passage_terms_uses WHERE term = :term AND doc >= :first")
_TERMS = text("SELECT rowid, terms FROM passage_terms WHERE rowid = ANY(:ids)")


class Postings:
    """In SQLite's FTS5. The answers may take in passages of any branch."""

    # FTS5 cannot delete a row whose text it does not hold, so removing any thread drops the whole index.
    EMPTY = text("INSERT INTO passage_terms (passage_terms) VALUES ('delete-all')")

    def __init__(self, database: Database) -> None:
        self._database = database

    @staticmethod
    def of(database: Database) -> "Postings":
        return Postings(database) if database.dialect == "sqlite" else _BranchPostings(database)

    def add(self, passage: int, terms: list[str]) -> None:
        self._database.write(_ADD, {"id": passage, "terms": " ".join(terms)})

    def cover(self, passages: list[int]) -> None:
        """These are about to be searched."""

    def counts(self, wanted: Collection[str]) -> dict[str, int]:
        return {row.term: row.cnt for row in self._database.rows(_COUNTS, {"terms": list(wanted)})}

    def uses(self, term: str, first: int) -> Mapping[int, int]:
        """By passage, from `first` on. As one JSON value, they come ten times faster."""
        return Counter(json.loads(self._database.rows(_USES, {"term": term, "first": first})[0][0]))


class _BranchPostings(Postings):
    """In PostgreSQL, from the branch's own rows. An index of all threads' terms would slow each search as they grew."""

    EMPTY = text("DELETE FROM passage_terms")

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._uses = defaultdict[str, dict[int, int]](dict)

    def cover(self, passages: list[int]) -> None:
        for passage, terms in self._database.rows(_TERMS, {"ids": passages}) if passages else ():
            for term, times in Counter(terms.split()).items():
                self._uses[term][passage] = times

    def counts(self, wanted: Collection[str]) -> dict[str, int]:
        return {term: sum(self._uses[term].values()) for term in wanted if term in self._uses}

    def uses(self, term: str, first: int) -> Mapping[int, int]:
        return self._uses.get(term, {})
