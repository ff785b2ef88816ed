"""What must happen to the files to get from one point of a thread to another, on any of its branches."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from eca.core.files import Change, Version, net
from eca.core.records import Evidence, Overwritten, Record


@dataclass(frozen=True)
class Journey:
    changes: list[Change]
    # Files that someone else changed between two changes of the thread's. Their work would go with the thread's.
    entangled: list[str]
    # Why each of the other changed paths cannot be put back.
    not_covered: dict[str, str]


def journey(start: Sequence[Record], end: Sequence[Record], unrecorded: Sequence[Change] = ()) -> Journey:
    """Undo what only `start` did, then redo what only `end` did. `unrecorded` changes follow `start`."""
    shared = next(
        (n for n, (a, b) in enumerate(zip(start, end, strict=False)) if a.id != b.id), min(len(start), len(end))
    )
    undo = [change.reversed() for change in reversed([*_changes(start[shared:]), *unrecorded])]
    steps = undo + net(_changes(end[shared:]))

    held: dict[str, Version | None] = {}
    gaps = set()
    for path, before, after in steps:
        if held.get(path, before) != before:
            gaps.add(path)
        held[path] = after

    total = net(steps)
    not_covered = {change.path: reason for change in total if (reason := _why_not_covered(change))}
    changes = [change for change in total if change.path not in not_covered]
    return Journey(changes, [each.path for each in changes if each.path in gaps and not each.is_folder], not_covered)


def _changes(records: Iterable[Record]) -> Iterable[Change]:
    return (change for each in records if isinstance(each, Evidence | Overwritten) for change in each.changes)


def _why_not_covered(change: Change) -> str | None:
    if change.path.startswith("/"):
        return "it is outside the workspace"
    versions = (change.before, change.after)
    return next((version.content for version in versions if version and version.kind == "skipped"), None)
