"""The briefing: a thread's first message, which describes the workspace to the model."""

import datetime
import platform
from collections.abc import Iterator
from pathlib import Path

from eca.config.instructions import instruction_files
from eca.config.privacy import Privacy
from eca.core.events import Notice
from eca.core.git import git, head_commit
from eca.core.home import Home
from eca.core.ignore import Rules, children
from eca.core.records import Briefing
from eca.core.text import decode, head_and_tail, join_names, valid_unicode
from eca.nodes.context import RunContext
from eca.nodes.prompting.toolchain import describe_toolchain
from eca.workspace.snapshots import TOO_LARGE

_MAX_ENTRIES = 60
_MAX_STATUS_LINES = 15
_MAX_INSTRUCTION_CHARS = 32_000


def make_briefing(run: RunContext) -> Briefing:
    """Take a task's first snapshot. The workspace is described only in the thread's first briefing."""
    snapshot = run.snapshots.take()
    if snapshot is None:
        run.emit(Notice(type="warning", text=TOO_LARGE))
    text = (
        ""
        if next(run.journal.latest(Briefing), None)
        else "\n".join(_describe(run.workspace, run.seen_workspace, run.store.home))
    )
    return Briefing(text=run.settings.redact(valid_unicode(text)), snapshot=snapshot, commit=head_commit(run.workspace))


def _describe(workspace: Path, seen_as: Path, home: Home) -> Iterator[str]:
    privacy = Privacy(workspace)
    entries, _ = children(workspace, Rules.above(workspace).adding(workspace))
    names = [
        f"{entry.name}/" if entry.is_dir(follow_symlinks=False) else entry.name
        for entry in entries
        if not privacy.is_hidden(Path(entry.path))
    ]
    yield f"Workspace: {seen_as}"
    yield f"Platform: {platform.system()} {platform.machine()}. Date: {datetime.date.today()}."
    yield f"Top level: {join_names(names, _MAX_ENTRIES) or '(empty)'}"
    yield _git_state(workspace, privacy)
    yield from describe_toolchain(seen_as)  # a child's own folder lacks the ignored ones, such as .venv
    yield from _instructions(workspace, home, privacy)


def _git_state(workspace: Path, privacy: Privacy) -> str:
    status = git(workspace, "status", "--short", "--branch", "--", ".")
    if status is None:
        return "Git: no usable repository."
    branch, *lines = status.splitlines()
    changes = [line.strip() for line in lines if not privacy.is_hidden(workspace / line[3:].strip('"'))]
    last = (git(workspace, "log", "-1", "--no-show-signature", "--format=%h %<(80,trunc)%s") or "none").strip()
    uncommitted = join_names(changes, _MAX_STATUS_LINES) or "nothing"
    return f"Git: {branch.removeprefix('## ')}. Last commit: {last}. Uncommitted: {uncommitted}"


def _instructions(workspace: Path, home: Home, privacy: Privacy) -> Iterator[str]:
    for title, path in instruction_files(home, workspace):
        if not privacy.is_secret(path):
            text = decode(path.read_bytes(), path).strip()
            yield f"\n{title}. Follow them.\n{head_and_tail(text, _MAX_INSTRUCTION_CHARS)}"
