"""A node's hold on the log. LangGraph restarts an unfinished node from its top; the journal makes that safe."""

from collections.abc import Callable

from eca.checkpoints.in_flight import InFlight
from eca.checkpoints.log import Log
from eca.core.branch import Branch, R
from eca.core.records import Record


class Journal(Branch):
    def __init__(self, log: Log, head: int) -> None:
        super().__init__(log.ancestors(head))
        self._log = log
        # Once this process has appended, the head is new and can have no children to look for.
        self._caught_up = False

    def once(self, kind: type[R], produce: Callable[[], R]) -> R:
        """The record of this kind that follows the head: the one already there, else a newly produced one."""
        record = self._recorded(kind)
        if not isinstance(record, kind):
            record = self._create(kind, produce)
        self.records.append(record)
        return record

    def maybe(self, kind: type[R], produce: Callable[[], R | None]) -> R | None:
        """`once`, for news from outside the graph, of which there may be none."""
        recorded = self._recorded(kind)
        record = recorded if isinstance(recorded, kind) else self._look(produce)
        return self.write(record) if record else None

    def write(self, record: R) -> R:
        """`once`, for a record that costs nothing to work out again."""
        return self.once(type(record), lambda: record)

    def is_behind(self) -> bool:
        """Whether an earlier run of this node got further, so that a new record here would cut off what it wrote."""
        return not self._caught_up and bool(InFlight.after(self.head, self._log).records)

    def _recorded(self, kind: type[Record]) -> Record | None:
        return None if self._caught_up else self._log.child(self.head, kind)

    def _look(self, produce: Callable[[], R | None]) -> R | None:
        return produce()

    def _create(self, kind: type[R], produce: Callable[[], R]) -> R:
        record = produce()
        self._log.append(self.head, record)
        self._caught_up = True
        return record
