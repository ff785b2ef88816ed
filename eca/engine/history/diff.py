"""A thread's changes between two of its steps, as a patch."""

from collections.abc import Iterator
from dataclasses import dataclass

from eca.checkpoints.store import Store
from eca.core.branch import Branch
from eca.core.records import Evidence, Intent, Owner
from eca.core.text import join_names
from eca.engine.history.rewind import by_reason
from eca.workspace.diffs import patch
from eca.workspace.restore_plan import PathHistory, path_histories
from eca.workspace.snapshots import TOO_LARGE


@dataclass(frozen=True)
class Diff:
    patch: bytes
    warnings: list[str]
    is_complete: bool  # False if a command ran while no snapshots were taken

    @classmethod
    def between(cls, first: Branch, last: Branch, store: Store) -> "Diff":
        histories = path_histories(first.records, last.records, Owner.THREAD, Owner.UNCERTAIN)
        covered = [each for each in histories if not each.change.why_not_covered]
        warnings = [*_left_out_warnings(histories), *_ownership_warnings(covered)]
        unshared = [
            each for one, other in ((first, last), (last, first)) for each in one.records if not other.find(each.id)
        ]
        is_complete = not any(isinstance(each, Evidence) and TOO_LARGE in each.warnings for each in unshared)
        if last.records and isinstance(intent := last.records[-1], Intent) and intent.snapshot:
            warnings.append("A command is under way, or was when the thread stopped. Its changes are not in the patch.")
        if not is_complete:
            warnings.append(f"The patch is incomplete. {TOO_LARGE}")
        return cls(patch((each.change for each in covered), store.blobs), warnings, is_complete)


def _left_out_warnings(histories: list[PathHistory]) -> Iterator[str]:
    reasons = {each.path: reason for each in histories if (reason := each.change.why_not_covered)}
    return (f"Not in the patch: {paths} ({reason})." for reason, paths in by_reason(reasons).items())


def _ownership_warnings(histories: list[PathHistory]) -> Iterator[str]:
    files = [each for each in histories if not each.change.is_folder]
    if uncertain := [each.path for each in files if any(one.owner is Owner.UNCERTAIN for one in each.redone)]:
        yield f"The patch for {join_names(uncertain, 50)} is uncertain: someone else may have made that change."
    for each in files:
        if any(a.change.after != b.change.before for a, b in zip(each.redone, each.redone[1:], strict=False)):
            yield f"The patch for {each.path} also holds what someone else changed between the thread's own changes."
