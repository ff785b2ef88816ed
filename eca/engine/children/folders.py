"""The copy of the project in which a writing child works. It exists only while the child needs it."""

import os
from collections.abc import Iterable
from pathlib import Path

from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.core.errors import EcaError, UsageError
from eca.core.files import Change, Version, net_changes
from eca.core.git import has_own_commits
from eca.core.home import Home
from eca.core.records import Evidence, Request, Result
from eca.engine.status import branch_so_far
from eca.workspace import restore
from eca.workspace.copies.copy import Copy, existing_places, place_for, project_root, require_copyable
from eca.workspace.copies.files import CannotCopy, remove_tree
from eca.workspace.ignored import ROUTINE_FILES, is_generated, is_named, is_routine
from eca.workspace.merge import is_mergeable
from eca.workspace.snapshots import TOO_LARGE, Snapshots

_KIND = "children"


def folder_for(thread: str, workspace: Path, home: Home) -> Copy:
    """Where a child's copy is, or will be."""
    return Copy(
        folder=place_for(_KIND, thread, workspace, home), original=project_root(workspace), original_workspace=workspace
    )


def require_copies(workspace: Path, home: Home, copies: int) -> None:
    try:
        require_copyable(workspace, place_for(_KIND, "", workspace, home), home, copies)
    except CannotCopy as error:
        raise UsageError(f"Each child needs a copy of the project, and {error}. Nothing was started.") from None


def ensure_copy(thread: Thread, store: Store, secret: str) -> None:
    """Make a writing child's copy, unless it is there. If the child has run before, the copy gets its latest files."""
    state = store.steps.head(thread.id).state
    role = store.options(state).role
    if not (thread.is_child and role and role.copy_folder) or Copy.find(Path(role.copy_folder)):
        return

    def restore_files(copy: Copy) -> None:
        if state.snapshot:
            present = Snapshots.for_branch(store, store.branch(state), copy.workspace, secret).take()
            changes = net_changes(store.trees.diff(present, state.snapshot))
            restore.apply(list(filter(is_mergeable, changes)), copy.workspace, store.blobs)

    try:
        require_copyable(original := Path(role.copied_from), Path(role.copy_folder), store.home, copies=0)
        Copy.make(Path(role.copy_folder), original, store.home, finish=restore_files)
    except CannotCopy as error:
        raise EcaError(f"Thread {thread.id} needs a copy of the project, and {error}.") from None


def mergeable_changes(thread: Thread, changes: Iterable[Change], store: Store) -> list[Change]:
    """Without namespaces a child sees its copy's own path, so that path becomes the original's again."""
    role = store.options(store.steps.head(thread.id).state).role
    mergeable = list(filter(is_mergeable, changes))
    if not (mergeable and role and role.copy_folder):
        return mergeable
    # The copy's root is this prefix followed by the original's path.
    prefix = os.fsencode(Path(role.copy_folder, "files"))

    def moved(version: Version | None) -> Version | None:
        data = store.blobs.get(version.content) if version and version.has_content else b""
        is_text_with_path = version and prefix in data and b"\0" not in data
        return (
            version._replace(content=store.blobs.put(data.replace(prefix, b"")))
            if version and is_text_with_path
            else version
        )

    return [Change(path, moved(before), moved(after)) for path, before, after in mergeable]


def unmergeable_work(thread: Thread, store: Store) -> list[str]:
    """What a child did in its copy that no merge can take, such as ignored files or those of a sibling folder."""
    head = store.steps.head(thread.id)
    branch, role = branch_so_far(head, store), store.options(head.state).role
    names = [each.path for each in branch.changes() if each.after and not is_mergeable(each) and each.path[0] != "/"]
    if any(TOO_LARGE in each.warnings for each in branch.latest(Evidence)):
        return [*names, "what its commands changed"]
    if not (copy := Copy.of_child(role)):
        return names
    recorded = {each.change.path for record in branch.records for each in record.owned_changes()}
    said = " ".join([next(branch.latest(Request)).text, *(each.command for each in branch.latest(Result))])
    for path in copy.written_files():
        name = os.path.relpath(copy.root / path, copy.workspace)
        # Output in a folder such as `out` is the work itself if it was asked for, or if there is no other.
        is_build_output = is_routine(str(path)) or (is_generated(str(path)) and bool(recorded))
        if name not in recorded and (
            not is_build_output or (is_named(name, said) and not ROUTINE_FILES.match_file(name))
        ):
            names.append(name)
    return names + (["its commits on other branches"] if has_own_commits(copy.root) else [])


def release_copies(threads: Iterable[Thread], store: Store) -> None:
    """Remove the copy of each child that has ended, if the log holds all of its work."""
    existing = {folder.name for folder in existing_places(_KIND, store.home)}
    for thread in (each for each in threads if each.id in existing):
        if store.steps.head(thread.id).next is None and not unmergeable_work(thread, store):
            remove_copy(thread.id, store.home)


def remove_copy(thread: str, home: Home) -> None:
    for folder in existing_places(_KIND, home, thread):
        (folder / "copy.json").unlink(missing_ok=True)  # first, so that a half-removed copy is never used
        remove_tree(folder)
