"""Planning the file changes that take the workspace from one step of a thread to another, on any of its branches."""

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
    """One path's changes since two branches diverged: `undone` on the old branch, and `redone` on the new one."""

    path: str
    undone: list[OwnedChange] = field(default_factory=list)
    redone: list[OwnedChange] = field(default_factory=list)

    @property
    def change(self) -> Change:
        """The change from the old branch's last recorded version to the new branch's."""
        start = self.undone[-1].change.after if self.undone else self.redone[0].change.before
        end = self.redone[-1].change.after if self.redone else self.undone[0].change.before
        return Change(self.path, start, end)

    def parts(self) -> Iterator["PathHistory"]:
        """Yield this history or, if no snapshot has its first version, its unrevertible and revertible parts."""
        only_side = self.undone or self.redone
        start = max((n + 1 for n, each in enumerate(only_side) if each.change.why_not_covered), default=0)
        if (self.undone and self.redone) or not self.change.why_not_covered or start == len(only_side):
            yield self
        else:
            yield PathHistory(self.path, self.undone[:start], self.redone[:start])
            yield PathHistory(self.path, self.undone[start:], self.redone[start:])

    def unwind(self, version: Version | None) -> Iterator[OwnedChange]:
        """The changes that led to `version`, newest first, back to a version that the new branch also had.

        Where one record's `after` differs from the next version, someone else changed the file, and that change is
        yielded too.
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
        # The branches started from different versions, so the user edited the earlier version into the later one.
        if version not in shared and not (self.undone and self.undone[0].record < self.redone[0].record):
            yield OwnedChange(Change(self.path, self.redone[0].change.before, version), Owner.OTHER)


def path_histories(start: Sequence[Record], end: Sequence[Record], *owners: Owner) -> list[PathHistory]:
    """The paths that differ between the ends of two branches, counting only these owners' changes (default: all)."""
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
    """What a restore will change, what it will leave, and why."""

    changes: list[Change] = field(default_factory=list)  # relative to the files as they are now
    conflicts: list[str] = field(default_factory=list)  # the paths where `changes` revert someone else's work
    edits: list[Change] = field(default_factory=list)  # unrecorded edits, which undoing the rewind must restore
    left: list[Change] = field(default_factory=list)  # the changes that only `force` reverts
    left_because: dict[str, str] = field(default_factory=dict)
    not_covered: dict[str, str] = field(default_factory=dict)  # why each of these paths cannot be restored


def plan_restore(
    histories: Sequence[PathHistory], workspace: Path, keep: Callable[[str], Version | None], *, force: bool
) -> RestorePlan:
    """Plan a restore without changing the workspace. `keep` stores a path's current content and returns its version."""
    plan = RestorePlan()
    for history in histories:
        path, recorded, wanted = history.change
        reason = history.change.why_not_covered
        current = None if reason else keep(path)
        if reason := reason or Change(path, current, wanted).why_not_covered:
            plan.not_covered[path] = reason
            continue
        target = wanted if force else _safe_target(history, current, workspace, plan)
        if current != target:
            plan.changes.append(Change(path, current, target))
        if target == wanted and current != recorded and not Change(path, recorded, current).is_folder:
            plan.edits.append(Change(path, recorded, current))
    return plan


def _safe_target(history: PathHistory, current: Version | None, workspace: Path, plan: RestorePlan) -> Version | None:
    """The version that a path can go back to without reverting an uncertain change. Adds any obstacle to `plan`."""
    path, _, wanted = history.change
    for each in history.unwind(current):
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
