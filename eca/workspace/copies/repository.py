"""Giving a copy a git directory of its own, so that a commit in the copy never lands on the user's branch."""

from pathlib import Path

from eca.core.git import git


def clone(source: Path, folder: Path, commit: str | None) -> bool:
    """Clone `source` into `folder` at `commit`, and return whether that worked.

    A worktree is not used, because it would have to be registered in the user's repository.
    """
    if (
        git(source, "clone", "--quiet", "--no-checkout", "--no-hardlinks", "--origin=origin", "--", ".", str(folder))
        is None
    ):
        return False
    if commit:
        git(folder, "update-ref", "HEAD", commit)
    git(folder, "read-tree", "HEAD")
    # A push from the copy must go to the original's remote, and never into the original itself.
    if git(source, "remote", "get-url", "origin") is None:
        git(folder, "remote", "remove", "origin")
    for key in ("remote.origin.url", "user.name", "user.email"):
        if value := git(source, "config", "--local", "--get", key):
            git(folder, "config", "--", key, value.removesuffix("\n"))
    return True
