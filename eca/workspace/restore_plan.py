"""What must happen to the files to get from one point of a thread to another, on any of its branches."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from eca.core.files import Change, Version
from eca.core.records import OwnedChange, Owner, Record

_UNCERTAIN = "eca cannot tell whether the thread or someone else changed it"
_ONLY_COPY = "it may be the only copy of a file that is gone, and that no snapshot holds"


@dataclass
class PathHistory:
    """One path's changes since two branches parted: on the one that is left, and on the one that is entered."""

    path: str
    undone: list[OwnedChange] = field(default_factory=list)
    redone: list[OwnedChange] = field(default_factory=list)

    @property
    def change(self) -> Change:
        """From what the first branch last recorded to what the second did."""
        start = self.undone[-1].change.after if self.undone else self.redone[0].change.before
        end = self.redone[-1].change.after if self.redone else self.undone[0].change.before
        return Change(self.path, start, end)

    def parts(self) -> Iterator["PathHistory"]:
        """The history itself or, if no snapshot holds its start, the part that can be reverted and the rest."""
        only_side = self.undone or self.redone
        start = max((n + 1 for n, each in enumerate(only_side) if each.change.why_not_covered), default=0)
        if (self.undone and self.redone) or not self.change.why_not_covered or start == len(only_side):
            yield self
        else:
            yield PathHistory(self.path, self.undone[:start], self.redone[:start])
            yield PathHistory(self.path, self.undone[start:], self.redone[start:])

    def unwind(self, version: Version | None) -> Iterator[OwnedChange]:
        """The changes that led to `version`, newest first, back to a version that the second branch also had.

        Wherever the records do not join up, someone else changed the file.
        """
        shared = {self.change.after, *(each for redone in self.redone for each in redone.change[1:])}
        for undone in reversed(self.undone):
            if version in shared:
                return
            if version != undone.change.after and undone.owner is Owner.THREAD:
                yield OwnedChange(Change(self.path, undone.change.after, version), Owner.OTHER)
                version = undone.change.after
            yield undone._replace(change=undone.change._replace(after=version))
            version = undone.change.before
        # The branches began from different versions. The user made the later of those from the earlier.
        if version not in shared and not (self.undone and self.undone[0].record < self.redone[0].record):
            yield OwnedChange(Change(self.path, self.redone[0].change.before, version), Owner.OTHER)


def path_histories(start: Sequence[Record], end: Sequence[Record], *owners: Owner) -> list[PathHistory]:
    """The paths that differ between the ends of two branches, by the changes of these owners (default: all)."""
    shared = next(
        (n for n, (a, b) in enumerate(zip(start, end, strict=False)) if a.id != b.id), min(len(start), len(end))
    )
    sides: dict[str, tuple[list[OwnedChange], list[OwnedChange]]] = defaultdict(lambda: ([], []))
    for side, records in enumerate((start[shared:], end[shared:])):
        for each in (each for record in records for each in record.owned_changes()):
            if each.owner in (owners or Owner):
                sides[each.change.path][side].append(each)
    histories = (part for path in sorted(sides) for part in PathHistory(path, *sides[path]).parts())
    return [each for each in histories if each.change.before != each.change.after]


@dataclass
class RestorePlan:
    changes: list[Change] = field(default_factory=list)  # from the files as they are now
    conflicts: list[str] = field(default_factory=list)  # the paths where `changes` revert someone else's work
    edits: list[Change] = field(default_factory=list)  # that no record has yet, and that undoing must bring back
    left: list[Change] = field(default_factory=list)  # the changes that only `force` reverts
    left_because: dict[str, str] = field(default_factory=dict)
    not_covered: dict[str, str] = field(default_factory=dict)  # why each of these paths cannot be restored


def plan_restore(
    histories: Sequence[PathHistory], workspace: Path, keep: Callable[[str], Version | None], *, force: bool
) -> RestorePlan:
    """`keep` stores a path's present content and returns its version."""
    plan = RestorePlan()
    for history in histories:
        path, recorded, wanted = history.change
        reason = history.change.why_not_covered
        present = None if reason else keep(path)
        if reason := reason or Change(path, present, wanted).why_not_covered:
            plan.not_covered[path] = reason
            continue
        target = wanted if force else _stop_at(history, present, workspace, plan)
        if present != target:
            plan.changes.append(Change(path, present, target))
        if target == wanted and present != recorded and not Change(path, recorded, present).is_folder:
            plan.edits.append(Change(path, recorded, present))
    return plan


def _stop_at(history: PathHistory, present: Version | None, workspace: Path, plan: RestorePlan) -> Version | None:
    """The version that a path can go back to without reverting an uncertain change. Notes what is in the way."""
    path, _, wanted = history.change
    for each in history.unwind(present):
        if each.change.is_folder:
            continue
        if each.owner is Owner.OTHER:
            plan.conflicts.append(path)
            break
        has_lost_input = each.change.after and not all(os.path.lexists(workspace / name) for name in each.inputs)
        is_only_copy = each.is_only_copy or has_lost_input
        if each.owner is Owner.UNCERTAIN or is_only_copy:
            plan.left.append(Change(path, wanted, each.change.after))
            plan.left_because[path] = _ONLY_COPY if is_only_copy else _UNCERTAIN
            return each.change.after
    return wanted
