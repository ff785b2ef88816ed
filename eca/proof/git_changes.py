"""Reading the changes in a git checkout since a commit."""

import os
import stat
from pathlib import Path

from eca.core.errors import UsageError
from eca.core.files import is_behind_link
from eca.core.git import git, git_bytes, head_commit
from eca.core.ignore import ALWAYS_IGNORED
from eca.core.text import join_names
from eca.proof.changes import Content, Edit

MAX_CHANGED_BYTES = 500 * 2**20
_SUBMODULE_MODE = "160000"


def base_commit(workspace: Path, since: str) -> str:
    """The commit at which HEAD left `since`, so that the other branch's later commits are not taken for changes."""
    if git(workspace, "rev-parse", "--git-dir") is None:
        raise UsageError(f"{workspace} is not in a git checkout. `eca prove` compares files with a commit.")
    if not head_commit(workspace):
        raise UsageError("This repository has no commit to compare with. Commit the files without the change first.")
    if not (commit := git(workspace, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{since}^{{commit}}")):
        raise UsageError(
            f"There is no commit {since!r}. Name another with --since; a shallow clone must first fetch it."
        )
    return (git(workspace, "merge-base", commit.strip(), "HEAD") or commit).strip()


def edits_since(commit: str, workspace: Path) -> tuple[list[Edit], str]:
    """All that differs inside the workspace, untracked files included, and why that cannot be taken out, if so."""
    raw = git_bytes(workspace, "diff", "--raw", "-z", "--no-renames", "--no-abbrev", "--relative", commit, "--", ".")
    fields = os.fsdecode(raw or b"").split("\0")
    old = {path: header[1:].split() for header, path in zip(fields[::2], fields[1::2], strict=False)}
    untracked = os.fsdecode(git_bytes(workspace, "ls-files", "-z", "--others", "--exclude-standard") or b"").split("\0")
    paths = sorted(name for name in {*old, *untracked[:-1]} if not _is_cache(name))
    if sum(each.stat().st_size for name in paths if (each := workspace / name).is_file()) > MAX_CHANGED_BYTES:
        raise UsageError(
            f"The changed files are over {MAX_CHANGED_BYTES // 2**20} MB. Have git ignore those that are built."
        )
    edits = (
        Edit(path, _committed(workspace, commit, path, old.get(path)), _present(workspace / path)) for path in paths
    )
    submodules = [path for path, header in old.items() if _SUBMODULE_MODE in header[:2]]
    problem = f"it includes the submodule {join_names(submodules)}" if submodules else ""
    return [edit for edit in edits if edit.before != edit.after], problem


def _is_cache(name: str) -> bool:
    return any(f"{part}/" in ALWAYS_IGNORED for part in name.split("/")[:-1])


def _committed(workspace: Path, commit: str, path: str, header: list[str] | None) -> Content | None:
    """A file's content in the commit. `header` is its line of `git diff --raw`."""
    mode = int(header[0], 8) if header else 0
    if not (header and (stat.S_ISREG(mode) or stat.S_ISLNK(mode))):
        return None
    as_checked_out = ["--filters", f"{commit}:./{path}"]  # with its line endings converted, and LFS content fetched
    if (
        data := git_bytes(workspace, "cat-file", *(["blob", header[2]] if stat.S_ISLNK(mode) else as_checked_out))
    ) is None:
        raise UsageError(f"git cannot give {path} as it was at {commit[:12]}. Fetch that commit's files first.")
    return Content(data, _git_mode(mode), stat.S_ISLNK(mode))


def _present(path: Path) -> Content | None:
    if is_behind_link(path):
        return None
    if path.is_symlink():
        return Content(os.fsencode(path.readlink()), is_link=True)
    return Content(path.read_bytes(), _git_mode(path.stat().st_mode)) if path.is_file() else None


def _git_mode(mode: int) -> int:
    return 0o755 if mode & stat.S_IXUSR else 0o644
