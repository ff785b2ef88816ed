"""Committing some changes alone, whatever else is changed or staged, even in the same files."""

import os
import stat
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from eca.checkpoints.blobs import Blobs
from eca.core.errors import UsageError
from eca.core.files import Change, Version
from eca.core.git import WITHOUT_HOOKS, git, git_path, head_commit
from eca.core.text import one_line
from eca.workspace.merge import Conflict, with_change

_RECENT_COMMITS = 100
_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


class CannotCommit(Exception):
    """The message says why, and can follow a colon."""


def branch_for_commits(workspace: Path) -> str:
    """The current branch, or "" if HEAD is detached. Raises `UsageError` if no commit can be made."""
    if not head_commit(workspace):
        raise UsageError(f"--commit needs a git repository with a commit, and {workspace} is not in one.")
    if git(workspace, "var", "GIT_COMMITTER_IDENT") is None:
        raise UsageError("--commit needs to know who commits. Set git's user.name and user.email.")
    return _current_branch(workspace)


def _current_branch(workspace: Path) -> str:
    return (git(workspace, "symbolic-ref", "--quiet", "--short", "HEAD") or "").strip()


def commit_alone(
    changes: Sequence[Change], subject: str, thread: str, branch: str, workspace: Path, blobs: Blobs
) -> None:
    """Commit changes that the workspace already has. The commit names the thread, so a second call adds none."""
    if _current_branch(workspace) != branch:
        raise CannotCommit(f"the batch began on {branch or 'a detached HEAD'}, which is no longer checked out")
    if any((path := git_path(workspace, "--git-path", name)) and path.exists() for name in _UNDER_WAY):
        raise CannotCommit("a merge or a rebase is under way")
    repository, trailer = _Repository(workspace, blobs), f"Eca-Thread: {thread}"
    files = [each for each in changes if not each.is_folder and git(workspace, "check-ignore", "--", each.path) is None]
    recent = repository.run("log", f"-{_RECENT_COMMITS}", "--no-show-signature", "--format=%B").decode(errors="replace")
    if files and trailer not in recent.splitlines():
        parent = repository.line("rev-parse", "HEAD")
        with tempfile.TemporaryDirectory() as scratch:
            apart = replace(repository, index=Path(scratch, "index"))
            apart.run("read-tree", parent)
            for change in files:
                apart.stage(change)
            tree = apart.line("write-tree")
        commit = repository.line("commit-tree", "-p", parent, tree, given=f"{subject}\n\n{trailer}\n".encode())
        repository.run("update-ref", "-m", f"commit: {subject}", "HEAD", commit, parent)
    for change in files:  # or the user's index would hold a revert of the commit
        repository.stage(change)


@dataclass(frozen=True)
class _Repository:
    workspace: Path
    blobs: Blobs
    index: Path | None = None  # by default, the repository's own

    def run(self, *arguments: str, given: bytes = b"") -> bytes:
        environment = os.environ | {"GIT_LITERAL_PATHSPECS": "1"}
        environment |= {"GIT_INDEX_FILE": str(self.index)} if self.index else {}
        command = ["git", *WITHOUT_HOOKS, *arguments]
        # In a session of its own, git finishes even if eca is killed, and so leaves no lock behind.
        done = subprocess.run(
            command, cwd=self.workspace, env=environment, input=given, capture_output=True, start_new_session=True
        )
        if done.returncode:
            raise CannotCommit(one_line(done.stderr.decode(errors="replace"), 300))
        return done.stdout

    def line(self, *arguments: str, given: bytes = b"") -> str:
        return self.run(*arguments, given=given).decode(errors="replace").strip()

    def stage(self, change: Change) -> None:
        """Merge a change into the index."""
        path = change.path
        try:
            wanted = with_change(self._staged(path), change, self.blobs)
        except Conflict:
            raise CannotCommit(f"it builds on uncommitted changes to {path}") from None
        if not (wanted and wanted.has_content):
            self.run("update-index", "--force-remove", "--", path)
            return
        mode = "120000" if wanted.kind == "link" else "100755" if wanted.mode & stat.S_IXUSR else "100644"
        filters = "--no-filters" if wanted.kind == "link" else f"--path={path}"
        blob = self.line("hash-object", "-w", "--stdin", filters, given=self.blobs.get(wanted.content))
        prefix = self.line("rev-parse", "--show-prefix")
        self.run("update-index", "--add", "--replace", "--cacheinfo", f"{mode},{blob},{prefix}{path}")

    def _staged(self, path: str) -> Version | None:
        entry, _, name = self.run("ls-files", "-z", "--stage", "--", path).partition(b"\0")[0].partition(b"\t")
        if os.fsdecode(name) != path:
            return None
        mode, blob, _ = entry.decode().split()
        if mode == "120000":
            return Version("link", self.blobs.put(self.run("cat-file", "blob", blob)))
        return Version("file", self.blobs.put(self.run("cat-file", "--filters", f":./{path}")), int(mode, 8) & 0o777)
