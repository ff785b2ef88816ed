"""The inverted index: which passages contain a term, and how often."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from sqlalchemy import bindparam, text

from eca.core.database import Database

_ADD = text("INSERT INTO passage_terms (rowid, terms) VALUES (:id, :terms)")
_COUNTS = text("SELECT term, cnt FROM passage_terms_counts WHERE term IN :terms").bindparams(
    bindparam("terms", expanding=True)
)
_OCCURRENCES = text("SELECT json_group_array(doc) FROM passage_terms_uses WHERE term = :term AND doc >= :first")
_TERMS = text("SELECT rowid, terms FROM passage_terms WHERE rowid = ANY(:ids)")


class Postings:
    """The inverted index in SQLite's FTS5. Its results may include passages of any branch."""

    # FTS5 cannot delete a row whose text it does not hold, so removing any thread drops the whole index.
    EMPTY = text("INSERT INTO passage_terms (passage_terms) VALUES ('delete-all')")

    def __init__(self, database: Database) -> None:
        self._database = database

    @staticmethod
    def of(database: Database) -> "Postings":
        return Postings(database) if database.dialect == "sqlite" else _BranchPostings(database)

    def add(self, passage: int, terms: list[str]) -> None:
        self._database.write(_ADD, {"id": passage, "terms": " ".join(terms)})

    def prepare(self, passages: list[int]) -> None:
        """Load whatever is needed to search these passages. SQLite needs nothing."""

    def counts(self, wanted: Collection[str]) -> dict[str, int]:
        """Return the total number of occurrences of each term."""
        return {row.term: row.cnt for row in self._database.rows(_COUNTS, {"terms": list(wanted)})}

    def frequencies(self, term: str, first: int) -> Mapping[int, int]:
        """Count a term's occurrences in each passage whose id is at least `first`.

        The rows are fetched as one JSON value, which is ten times faster.
        """
        return Counter(json.loads(self._database.rows(_OCCURRENCES, {"term": term, "first": first})[0][0]))


class _BranchPostings(Postings):
    """The inverted index for PostgreSQL, built in memory from the branch's own rows.

    A shared index of all threads' terms would make each search slower as threads were added.
    """

    EMPTY = text("DELETE FROM passage_terms")

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._frequencies = defaultdict[str, dict[int, int]](dict)

    def prepare(self, passages: list[int]) -> None:
        for passage, terms in self._database.rows(_TERMS, {"ids": passages}) if passages else ():
            for term, times in Counter(terms.split()).items():
                self._frequencies[term][passage] = times

    def counts(self, wanted: Collection[str]) -> dict[str, int]:
        return {term: sum(self._frequencies[term].values()) for term in wanted if term in self._frequencies}

    def frequencies(self, term: str, first: int) -> Mapping[int, int]:
        return self._frequencies.get(term, {})
