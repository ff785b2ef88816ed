"""The records that a node wrote after the thread's latest step, because it is still running or was stopped."""

from dataclasses import dataclass

from eca.checkpoints.log import Log
from eca.core.children import Applied
from eca.core.records import Evidence, Intent, Jump, Overwritten, Record, Request

# The kinds of record that are committed together with a step of their own. If one is a child of a thread's head, it
# belongs to another branch.
INPUT_KINDS = (Request.kind, Jump.kind, Overwritten.kind, Applied.kind)


@dataclass(frozen=True)
class InFlight:
    records: list[Record]

    @classmethod
    def after(cls, head: int, log: Log) -> "InFlight":
        """Collect the descendants of `head`. If a node ran twice and wrote different records, use its last run."""
        records: list[Record] = []
        while children := [each for each in log.children(head) if each.kind not in INPUT_KINDS]:
            records.append(children[-1])
            head = children[-1].id
        return cls(records)

    def has(self, *kinds: type[Record]) -> bool:
        return any(isinstance(record, kinds) for record in self.records)

    @property
    def open_intent(self) -> Intent | None:
        """The intent that has no result yet. Its effect may not have begun, may be under way or may be complete."""
        return last if self.records and isinstance(last := self.records[-1], Intent) else None

    @property
    def evidence(self) -> Evidence | None:
        """The latest result of a call or a check."""
        return next((record for record in reversed(self.records) if isinstance(record, Evidence)), None)
