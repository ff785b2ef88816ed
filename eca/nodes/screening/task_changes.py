"""Working out what a task's files would hold without its own changes. Other people's edits to them stay."""

from collections import defaultdict
from collections.abc import Iterable

from eca.checkpoints.blobs import Blobs
from eca.checkpoints.trees import Trees
from eca.config.harness import VerificationGene
from eca.core.branch import Branch
from eca.core.files import Change, Version
from eca.core.records import Evidence, Owner
from eca.proof.changes import ChangeSet, Content, Edit
from eca.workspace.merge import merge
from eca.workspace.snapshots import TOO_LARGE


class _Entangled(Exception):
    pass


def task_changes(branch: Branch, request: int, check: str, rules: VerificationGene, blobs: Blobs) -> ChangeSet:
    """The changes since the record `request`, as of the latest snapshot. Ignored files stay as they are."""
    by_path: dict[str, list[Change]] = defaultdict(list)
    certain: set[str] = set()
    for each in (each for record in branch.since(request) for each in record.owned_changes()):
        if each.owner is not Owner.OTHER and not (each.change.why_not_covered or each.change.is_folder):
            by_path[each.change.path].append(each.change)
            certain.update([each.change.path] if each.owner is Owner.THREAD else [])
    evidence = list(branch.latest(Evidence, request))
    snapshot = next((each.snapshot for each in evidence if each.snapshot), None)
    if not snapshot or any(TOO_LARGE in each.warnings for each in evidence):
        return ChangeSet([], rules, check, "the workspace is too large for snapshots")

    edits = []
    for path, changes in sorted(by_path.items()):
        now = Trees(blobs).find(snapshot, path)
        try:
            if now and now.kind in ("skipped", "ignored"):
                continue
            before = after = _content(now, blobs)
            for change in reversed(changes):
                before = _reverted(before, _content(change.after, blobs), _content(change.before, blobs))
        except _Entangled:
            if path not in certain:  # someone else is working on it, so the uncertain change was theirs too
                continue
            return ChangeSet([], rules, check, f"someone else has changed the same lines of {path}")
        edits += [Edit(path, before, after)] if before != after else []
    return ChangeSet(edits, rules, check, "" if edits else "no snapshot holds a change of this task's")


def edits_of(changes: Iterable[Change], blobs: Blobs) -> list[Edit]:
    files = (each for each in changes if not each.is_folder)
    return [Edit(path, _content(before, blobs), _content(after, blobs)) for path, before, after in files]


def _reverted(now: Content | None, after: Content | None, before: Content | None) -> Content | None:
    """What a path holds once the change from `before` to `after` is taken out of `now`."""
    if now in (after, before):
        return before
    if not (now and after and before) or (merged := merge(now.data, after.data, before.data)) is None:
        raise _Entangled
    return before._replace(data=merged)


def _content(version: Version | None, blobs: Blobs) -> Content | None:
    if version is None or not version.has_content:
        return None
    return Content(blobs.get(version.content), version.mode, version.kind == "link")
