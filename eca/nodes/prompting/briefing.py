"""The briefing: a thread's first message, which describes the workspace to the model."""

import datetime
import platform
from collections.abc import Iterator
from pathlib import Path

from eca.config.instructions import Instructions
from eca.config.privacy import Privacy
from eca.core.events import Notice
from eca.core.git import git, head_commit
from eca.core.ignore import Rules, children
from eca.core.records import Briefing
from eca.core.text import join_names, valid_unicode
from eca.nodes.context import RunContext
from eca.nodes.prompting.toolchain import describe_toolchain
from eca.workspace.snapshots import TOO_LARGE

_MAX_ENTRIES = 60
_MAX_STATUS_LINES = 15


def make_briefing(run: RunContext) -> Briefing:
    """Take a task's first snapshot. The workspace is described only in the thread's first briefing."""
    snapshot = run.snapshots.take()
    if snapshot is None:
        run.emit(Notice(type="warning", text=TOO_LARGE))
    briefing = Briefing(snapshot=snapshot, commit=head_commit(run.workspace))
    if not next(run.journal.latest(Briefing), None):
        files = list(Instructions(run.store.home, run.workspace, run.project).at_start())
        text = "\n\n".join(["\n".join(_describe(run.workspace, run.seen_workspace)), *map(str, files)])
        briefing.text = run.settings.redact(valid_unicode(text))
        briefing.instructions = [valid_unicode(each.name) for each in files]
    return briefing


def _describe(workspace: Path, seen_as: Path) -> Iterator[str]:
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


def _git_state(workspace: Path, privacy: Privacy) -> str:
    status = git(workspace, "status", "--short", "--branch", "--", ".")
    if status is None:
        return "Git: no usable repository."
    branch, *lines = status.splitlines()
    changes = [line.strip() for line in lines if not privacy.is_hidden(workspace / line[3:].strip('"'))]
    last = (git(workspace, "log", "-1", "--no-show-signature", "--format=%h %<(80,trunc)%s") or "none").strip()
    uncommitted = join_names(changes, _MAX_STATUS_LINES) or "nothing"
    return f"Git: {branch.removeprefix('## ')}. Last commit: {last}. Uncommitted: {uncommitted}"
