"""Making a folder from a snapshot."""

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from eca.checkpoints.store import Store
from eca.core.files import FOLDER, draft_of
from eca.core.git import git


@dataclass
class LeftOut:
    ignored: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # with the reason for each


def check_out(store: Store, snapshot: str, folder: Path, original: Path, commit: str | None) -> LeftOut:
    """`folder` must be absent or empty. It is built beside its place, so that a failure leaves nothing in it."""
    draft = draft_of(folder)
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        left_out = _fill(store, snapshot, draft, original, commit)
        folder.mkdir(exist_ok=True)
        for entry in list(draft.iterdir()):
            shutil.move(entry, folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return left_out


def _fill(store: Store, snapshot: str, folder: Path, original: Path, commit: str | None) -> LeftOut:
    left_out, entries = LeftOut(), list(store.trees.walk(snapshot))
    repositories = sorted(Path(name).parent for name, _ in entries if Path(name).name == ".git")
    for inner in repositories:  # outermost first: git clones only into an empty folder
        if not _clone(original / inner, folder / inner, commit if inner == Path() else None):
            left_out.skipped[str(inner / ".git")] = "git could not clone it"
    for name, version in entries:
        path = folder / name
        if version == FOLDER:
            path.mkdir(exist_ok=True)
        elif version.kind == "file":
            path.write_bytes(store.blobs.get(version.content))
            path.chmod(version.mode)
        elif version.kind == "link":
            path.symlink_to(os.fsdecode(store.blobs.get(version.content)))
        elif version.kind == "skipped":
            left_out.skipped[name] = version.content
        elif path.name != ".git":
            left_out.ignored.append(name)
    return left_out


def _clone(source: Path, folder: Path, commit: str | None) -> bool:
    """A repository of its own at the commit of the time. A worktree would have to be registered in the user's."""
    if git(source, "clone", "--quiet", "--no-checkout", "--origin=origin", "--", ".", str(folder)) is None:
        return False
    if commit:
        git(folder, "update-ref", "HEAD", commit)
    git(folder, "read-tree", "HEAD")
    # A push from the fork must go where one from the original would, and never into the original.
    if git(source, "remote", "get-url", "origin") is None:
        git(folder, "remote", "remove", "origin")
    for key in ("remote.origin.url", "user.name", "user.email"):
        if value := git(source, "config", "--local", "--get", key):
            git(folder, "config", "--", key, value.removesuffix("\n"))
    return True
