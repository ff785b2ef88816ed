"""Continues a thread in another folder, after making sure that the folder has the thread's changes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from eca.checkpoints.in_flight import InFlight
from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.core.branch import Branch
from eca.core.errors import UsageError
from eca.core.files import Change, changed_at, earliest_ctime, file_names
from eca.core.git import has_commit, repository_root
from eca.core.text import join_names
from eca.engine.children.stages import open_stage, stage_commit
from eca.engine.status import branch_so_far
from eca.processes.jobs import Jobs
from eca.workspace import restore
from eca.workspace.merge import Conflict, with_change
from eca.workspace.snapshots import Snapshots


@dataclass(frozen=True)
class Move:
    store: Store
    head: Step
    old: Path
    new: Path  # may equal `old`, as when CI checks out the repository again at the same path

    @cached_property
    def _branch(self) -> Branch:
        return branch_so_far(self.head, self.store)

    @cached_property
    def _task_files(self) -> list[str]:
        """The files that the unfinished task has changed."""
        return file_names(self._branch.changes(self.head.state.task.request)) if self.head.next else []

    @property
    def is_to_fresh_checkout(self) -> bool:
        """Whether the folder looks like a new checkout.

        It does if even the files that the task did not change are all newer than the thread's last record.
        """
        if not self._task_files:
            return False
        changed = {name.partition("/")[0] for name in self._task_files}
        since = earliest_ctime(self._branch.records[-1].at)
        others = [each for each in self.new.iterdir() if each.name not in changed]
        has_files = any(each.is_file() for each in others)
        return has_files and bool(repository_root(self.new)) and all(changed_at(each) > since for each in others)

    def apply(self, secret: str, *, may_restore: bool) -> list[str]:
        """Check that the new folder has the thread's changes, and return any warnings.

        Missing changes are applied if `may_restore` is set. Otherwise they are a `UsageError`.
        """
        if self.new != self.old and self.old.is_dir():
            self._refuse_if_command_unrecorded()
        is_other_checkout = self.new != self.old or self.is_to_fresh_checkout
        if is_other_checkout and (commit := stage_commit(self.head, self._branch)) and not has_commit(self.new, commit):
            raise UsageError(
                f"{self.new} lacks the commit {commit[:12]}, which a stage made. Check it out there first."
            )
        missing, conflicts = self._compare(Snapshots(self.store, self.new, secret), may_restore)
        blocking = [name for name in conflicts if name in self._task_files] + restore.obstacles(missing, self.new)
        if blocking:
            raise UsageError(
                f"{self.new} lacks the thread's changes, and its version of {join_names(blocking)} conflicts. "
                "Check out the commit at which the thread began, "
                f"or use `eca fork {self.head.thread} --at {self.head.number}`."
            )
        if missing and not may_restore:
            raise UsageError(
                f"{self.new} lacks the thread's changes to {join_names(file_names(missing))}. "
                "Add --restore, with -C, to apply them there."
            )
        restore.apply(missing, self.new, self.store.blobs)
        if not conflicts:
            return []
        # Only warn about these conflicts, since the user may have rewritten what an earlier task wrote.
        return [f"{join_names(conflicts)} differs from what an earlier task wrote, and was left as is."]

    def _compare(self, snapshots: Snapshots, may_restore: bool) -> tuple[list[Change], list[str]]:
        """Return the changes that the new folder lacks, and the paths where its own version conflicts with them."""
        missing, conflicts, latest = [], [], self.head.state.snapshot
        is_same_folder = self.new == self.old and not may_restore
        for change in self._branch.changes():
            is_from_earlier_task = change.path not in self._task_files
            if change.why_not_covered or change.is_folder or (is_from_earlier_task and is_same_folder):
                continue
            present = snapshots.keep(change.path)
            if is_from_earlier_task and latest and self.store.trees.find(latest, change.path) == present:
                continue  # the user edited the file after that task, and the new folder has their version
            try:
                if (wanted := with_change(present, change, self.store.blobs)) != present:
                    missing.append(Change(change.path, present, wanted))
            except Conflict:
                conflicts += [] if is_same_folder and not self.is_to_fresh_checkout else [change.path]
        return missing, conflicts

    def _refuse_if_command_unrecorded(self) -> None:
        thread, stage = self.head.thread, open_stage(self.head, self.store)
        running = self.store.steps.head(stage.thread) if stage else self.head
        intent = InFlight.after(running.state.head, self.store.log).open_intent
        jobs = Jobs(self.store.home.jobs(running.thread), {})
        if intent and intent.job and intent.snapshot and jobs.has_started(intent.job):
            raise UsageError(
                f"A command was under way in {self.old}, and its changes are not yet recorded. Resume the thread "
                f"there, or first record them with `eca rewind {thread} --to {self.head.number}`."
            )
