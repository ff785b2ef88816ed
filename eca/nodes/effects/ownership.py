"""Works out who changed a file: the thread, someone else, or possibly either.

Snapshots before and after a command show what changed, but not who changed it. A change is attributed to the thread if
it happened while eca was watching the command, and no other thread accounts for it.
"""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from eca.checkpoints.in_flight import InFlight
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.core.branch import Branch
from eca.core.files import Change, changed_at, earliest_ctime, net_changes
from eca.core.records import Briefing, FileChanges, Intent, Jump, Owner, Record, Unwatched
from eca.core.text import valid_unicode
from eca.processes.jobs import Jobs
from eca.processes.named import Processes
from eca.workspace.ignored import is_routine
from eca.workspace.snapshots import Snapshots

_MOVES = re.compile(r"\b(mv|move|rename|os\.replace)\b")
_NON_READING_COMMAND = re.compile(r"\b(mv|rm|rmdir|unlink) [^;&|\n]*")
_PATH = re.compile(r"""'([^'\n]+)'|"([^"\n]+)"|[^\s;&|<>()'",=]+""")
_MAX_INPUTS = 100


@dataclass
class _OtherThreads:
    """What other threads did in the workspace while a command ran."""

    changes: list[Change] = field(default_factory=list)
    uncertain: set[str] = field(default_factory=set)  # paths whose changes those threads could not attribute either
    commands: list[Intent] = field(default_factory=list)  # their commands whose changes are not yet recorded


@dataclass(frozen=True)
class Ownership:
    """Finds the changes in a thread's workspace, and marks those that someone else may have made as uncertain."""

    store: Store
    thread: Thread
    snapshots: Snapshots
    jobs: Jobs

    def changes_during_call(self, intent: Intent, watched_until: int | None = None) -> FileChanges:
        """Find the file changes since a command or an MCP call began.

        If eca died during the call, `watched_until` is the time of its death, in nanoseconds.
        """
        if intent.job and self.jobs.is_lost(intent.job):  # if the job ran at all, it ran on another machine
            return FileChanges(snapshot=self.snapshots.take())
        found = self.snapshots.since(intent.snapshot, earliest_ctime(intent.at), intent.command)
        changes, uncertain = found.changes, []
        if changes and not self.thread.works_alone:
            others = self._other_threads(intent)
            changes = list(_subtract_changes(changes, others.changes))
            uncertain = [each.path for each in changes if self._is_uncertain(each, intent, watched_until, others)]
        return FileChanges(
            snapshot=found.snapshot,
            changes=changes,
            uncertain=uncertain,
            only_copies=self._only_copies(changes, intent, found.removed_unstored_file),
            inputs=intent.inputs if changes else [],
            new_products=found.new_products,
            replaced_products=found.replaced_products,
        )

    def inputs_not_in_snapshot(self, command: str, snapshot: str) -> list[str]:
        """List the paths that a command may read and whose content the snapshot does not hold."""
        text = _NON_READING_COMMAND.sub("", command)
        words = {each[1] or each[2] or each[0] for each in _PATH.finditer(text)}
        words.update(re.findall(r"[\w./~-]+", text))
        paths = {path for word in words for path in _matching_paths(word, self._workspace)}
        names = (os.path.relpath(path, self._workspace) for path in paths if path not in self._workspace.parents)
        left_out = (name for name in names if name.startswith("../") or self._is_left_out(name, snapshot))
        return [name for name in sorted(left_out) if name == valid_unicode(name)][:_MAX_INPUTS]

    def _is_left_out(self, name: str, snapshot: str) -> bool:
        version = self.store.trees.find(snapshot, name)
        return version is not None and version.kind in ("ignored", "skipped") and not is_routine(name)

    def background_changes(self, branch: Branch) -> Unwatched | None:
        """Find the file changes since the latest snapshot, if a background process may have been running meanwhile."""
        has_unnamed = self.jobs.had_background()
        if not (has_unnamed or (folder := self.store.home.processes(self.thread.owner)).exists()):
            return None
        taken = (each for each in branch.latest(Record) if isinstance(each, Briefing | Intent | FileChanges))
        if not (last := next((each for each in taken if each.snapshot), None)):
            return None
        if not (has_unnamed or Processes(folder, {}).any_ran_since(last.at)):
            return None
        found = self.snapshots.since(last.snapshot, int(last.at * 1e9))
        changes = found.changes
        if changes and not self.thread.works_alone:
            changes = list(_subtract_changes(changes, self._other_threads(last).changes))
        uncertain = [] if self.thread.works_alone else [each.path for each in changes]
        return Unwatched(snapshot=found.snapshot, changes=changes, uncertain=uncertain) if changes else None

    @property
    def _workspace(self) -> Path:
        return Path(self.thread.workspace)

    def _is_uncertain(self, change: Change, intent: Intent, watched_until: int | None, others: _OtherThreads) -> bool:
        # Use the ctime, because `mv`, `cp -p` and `tar` preserve the mtime. For a removed file, use its folder's ctime.
        path = self._workspace / change.path
        at = next(filter(None, map(changed_at, (path, *path.parents))))
        if watched_until is not None and not earliest_ctime(intent.at) <= at <= watched_until:
            return True
        concurrent = [each for each in others.commands if earliest_ctime(each.at) <= at]
        if not concurrent and change.path not in others.uncertain:
            return False
        return not _writes_to(change.path, intent) or any(_writes_to(change.path, each) for each in concurrent)

    def _other_threads(self, since: Record) -> _OtherThreads:
        found, store = _OtherThreads(), self.store
        for folder, head in store.steps.active_heads(since.at):
            their_folder = Path(folder)
            overlaps = their_folder.is_relative_to(self._workspace) or self._workspace.is_relative_to(their_folder)
            if head.thread == self.thread.id or not overlaps or not head.is_readable:
                continue
            in_flight = InFlight.after(head.state.head, store.log)
            for record in (*store.log.ancestors(head.state.head, after=since.id), *in_flight.records):
                if record.id > since.id or record is in_flight.open_intent:
                    self._collect_changes(record, their_folder, found)
            command, jobs = in_flight.open_intent, Jobs(store.home.jobs(head.thread), {})
            if command and command.job and command.snapshot and jobs.ran_since(command.job, since.at):
                found.commands.append(command)
        return found

    def _collect_changes(self, record: Record, folder: Path, found: _OtherThreads) -> None:
        if isinstance(record, Intent | Jump):
            changes = [(change, Owner.THREAD) for change in record.changes]
        else:
            changes = [(each.change, each.owner) for each in record.owned_changes() if each.owner is not Owner.OTHER]
        for change, owner in changes:
            if (path := folder / change.path).is_relative_to(self._workspace):
                name = str(path.relative_to(self._workspace))
                if owner is Owner.THREAD:
                    found.changes.append(change._replace(path=name))
                else:
                    found.uncertain.add(name)

    def _only_copies(self, changes: list[Change], intent: Intent, removed_unstored_file: bool) -> list[str]:
        """List the files that may be the only copy of a removed file, one that a rewind cannot bring back."""
        known = {each.before.content for each in changes if each.before}
        new = [each for each in changes if each.after and each.after.has_content and each.after.content not in known]

        def was_moved(name: str) -> bool:
            path = self._workspace / name
            return bool(_MOVES.search(intent.command) and changed_at(path)) and path.lstat().st_mtime < intent.at - 0.03

        moved = [each.path for each in new if was_moved(each.path)]
        return moved or [each.path for each in new if removed_unstored_file and not each.before]


def _matching_paths(word: str, workspace: Path) -> Iterator[Path]:
    if "\0" not in word and word.count("*") < 3:  # a glob over many levels of folders would be slow
        for name in islice(glob.iglob(os.path.expanduser(word), root_dir=workspace), _MAX_INPUTS):  # noqa: PTH111, PTH207
            yield Path(os.path.normpath(workspace / name))


def _writes_to(path: str, intent: Intent) -> bool:
    """Whether a command redirects its output to the file."""
    return bool(re.search(rf""">\s*['"]?(\./)?{re.escape(path)}(?![\w./-])""", intent.command))


def _subtract_changes(changes: list[Change], theirs: list[Change]) -> Iterator[Change]:
    """Subtract other threads' changes from `changes`, leaving the part before theirs and the part after."""
    by_path = {change.path: change for change in net_changes(theirs)}
    for change in changes:
        other = by_path.get(change.path)
        if other is None or other.after == change.before:
            yield change
        elif change.why_not_covered is None:
            parts = change._replace(after=other.before), change._replace(before=other.after)
            yield from (part for part in parts if part.before != part.after)
