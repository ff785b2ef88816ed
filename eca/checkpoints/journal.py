"""A node's access to the log.

LangGraph restarts an unfinished node from the beginning. The journal makes that safe, by returning the records that the
earlier run wrote instead of producing them again.
"""

from collections.abc import Callable, Sequence

from eca.checkpoints.in_flight import InFlight
from eca.checkpoints.log import Log
from eca.core.branch import Branch, R
from eca.core.files import Change, combined, net_changes
from eca.core.records import Record


class Journal(Branch):
    _last_changes: tuple[int, int, Sequence[Change]] = (-1, 0, ())

    def __init__(self, log: Log, head: int) -> None:
        super().__init__(log.ancestors(head))
        self._log = log
        # True once this process has appended. The head is then new, so it has no children to look up.
        self._caught_up = False

    def once(self, kind: type[R], produce: Callable[[], R]) -> R:
        """Return the record of this kind that follows the head. If there is none, call `produce` and log its result."""
        record = self._recorded(kind)
        if not isinstance(record, kind):
            record = self._create(kind, produce)
        self.records.append(record)
        return record

    def maybe(self, kind: type[R], produce: Callable[[], R | None]) -> R | None:
        """Like `once`, but `produce` looks for input from outside the graph and returns None if there is none."""
        recorded = self._recorded(kind)
        record = recorded if isinstance(recorded, kind) else self._poll_input(produce)
        return self.write(record) if record else None

    def write(self, record: R) -> R:
        """Like `once`, for a record that is cheap to compute again."""
        return self.once(type(record), lambda: record)

    def changes(self, since: int = 0) -> list[Change]:
        """As for any branch. The last answer is kept and extended, since a task asks again after each change."""
        asked, through, earlier = self._last_changes
        start, earlier = (through + 1, earlier) if asked == since <= through else (since, [])
        self._last_changes = since, self.head, (total := combined([*earlier, *self._own_changes(start)]))
        return net_changes(total)

    def is_behind(self) -> bool:
        """Whether an earlier run of this node wrote more records. Appending now would leave those off the branch."""
        return not self._caught_up and bool(InFlight.after(self.head, self._log).records)

    def _recorded(self, kind: type[Record]) -> Record | None:
        return None if self._caught_up else self._log.child(self.head, kind)

    def _poll_input(self, produce: Callable[[], R | None]) -> R | None:
        """Call `produce` on behalf of `maybe`. A replay overrides this, so that it takes no new input."""
        return produce()

    def _create(self, kind: type[R], produce: Callable[[], R]) -> R:
        record = produce()
        self._log.append(self.head, record)
        self._caught_up = True
        return record
