"""The sequence of records from a thread's start to a given head, and queries on it."""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from typing import TypeVar

from eca.core.children import ChildReports
from eca.core.files import Change, file_names, net_changes
from eca.core.records import Call, Compaction, OwnedChange, Owner, Record, Reply, Result
from eca.core.state import Usage

R = TypeVar("R", bound=Record)


class Branch:
    def __init__(self, records: list[Record]) -> None:
        self.records = records

    @property
    def head(self) -> int:
        return self.records[-1].id

    @property
    def compaction(self) -> Compaction:
        """The latest compaction, or an empty one if there has been none."""
        return next((each for each in reversed(self.records) if type(each) is Compaction), None) or Compaction()

    def since(self, record_id: int) -> list[Record]:
        """The records whose id is `record_id` or greater. Ids increase along a branch."""
        return self.records[self._position(record_id) :]

    def before(self, record_id: int) -> list[Record]:
        return self.records[: self._position(record_id)]

    def between(self, after: int, through: int) -> list[Record]:
        return self.records[self._position(after + 1) : self._position(through + 1)]

    def find(self, record_id: int) -> Record | None:
        position = self._position(record_id)
        return next((each for each in self.records[position : position + 1] if each.id == record_id), None)

    def get(self, record_id: int, kind: type[R]) -> R:
        record = self.find(record_id)
        assert isinstance(record, kind), f"record {record_id} is not a {kind.kind} record of this branch"
        return record

    def latest(self, kind: type[R], since: int = 0) -> Iterator[R]:
        """The records of a kind, newest first."""
        for record in reversed(self.records):
            if record.id < since:
                return
            if isinstance(record, kind):
                yield record

    def call(self, index: int) -> Call:
        """The tool call at this position in the latest reply."""
        return next(self.latest(Reply)).calls[index]

    def call_id(self, index: int) -> str:
        """The id by which events name that call. A provider's own ids may repeat."""
        return f"{next(self.latest(Reply)).ref}.{index}"

    def exchanges(self, since: int = 0) -> Iterator[tuple[Call, Result]]:
        """Each tool call with its result, newest first."""
        results: list[Result] = []
        for record in self.latest(Record, since):
            if isinstance(record, Result):
                results.append(record)
            elif isinstance(record, Reply):
                yield from ((record.calls[result.call], result) for result in results)
                results = []

    def changes(self, since: int = 0) -> list[Change]:
        """The net file changes that the thread made or may have made."""
        return net_changes(self._own_changes(since))

    def uncertain_files(self, since: int = 0) -> list[str]:
        """The changed files that someone other than the thread may have changed."""
        uncertain = {each.change.path for each in self._owned_changes(since) if each.owner is Owner.UNCERTAIN}
        return [name for name in file_names(self.changes(since)) if name in uncertain]

    def usage(self, since: int = 0, without: Collection[str] = ()) -> Usage:
        """What the thread and its children have spent, apart from the children in `without`."""
        records = self.since(since)
        own = (each.usage for each in records if isinstance(each, Reply | Compaction))
        # A child that was continued has reported more than once, each time with its total.
        reports = (child for each in records if isinstance(each, ChildReports) for child in each.children)
        children = {child.thread: child.usage for child in reports if child.thread not in without}
        return sum(filter(None, (*own, *children.values())), Usage())

    def _own_changes(self, since: int) -> Iterator[Change]:
        return (each.change for each in self._owned_changes(since) if each.owner is not Owner.OTHER)

    def _owned_changes(self, since: int) -> Iterator[OwnedChange]:
        return (each for record in self.since(since) for each in record.owned_changes())

    def _position(self, record_id: int) -> int:
        return bisect_left(self.records, record_id, key=lambda record: record.id)
