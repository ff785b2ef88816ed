"""The copy of the project in which a writing child works. It exists only while the child needs it."""

from collections.abc import Iterable
from pathlib import Path

from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.core.errors import EcaError, UsageError
from eca.core.files import net_changes
from eca.core.home import Home
from eca.core.records import Evidence
from eca.engine.status import branch_so_far
from eca.workspace import restore
from eca.workspace.copies.copy import Copy, existing_places, place_for, project_root, require_copyable
from eca.workspace.copies.files import CannotCopy, remove_tree
from eca.workspace.ignored import is_routine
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


def ensure_copy(thread: Thread, store: Store, secret: str = "") -> None:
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


def unmergeable_work(thread: Thread, store: Store) -> list[str]:
    """What a child changed in its copy that no merge can take, such as an ignored or very large file."""
    head = store.steps.head(thread.id)
    branch, role = branch_so_far(head, store), store.options(head.state).role
    copy = Copy.find(Path(role.copy_folder)) if role and role.copy_folder else None
    inside = copy.root if copy else Path(thread.workspace)
    left = (each.path for each in branch.changes() if each.after and not is_mergeable(each))
    names = [name for name in left if Path(thread.workspace, name).is_relative_to(inside)]
    for name in copy.overlays if copy else ():
        if copy and not is_routine(f"{name}/file") and any((copy.layers_of(name) / "upper").glob("*")):
            names.append(f"what it wrote to {name}")
    if any(TOO_LARGE in each.warnings for each in branch.latest(Evidence)):
        names.append("what its commands changed")
    return names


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
