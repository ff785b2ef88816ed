"""Builds a thread's workspace on this machine, from its repository and its latest snapshot."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from eca.checkpoints.in_flight import InFlight
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.config.settings import Settings
from eca.core.branch import Branch
from eca.core.errors import EcaError
from eca.core.files import net_changes
from eca.core.git import has_commit
from eca.core.records import Briefing, FileChanges, Intent, Jump
from eca.core.stages import StageWork
from eca.core.text import head_and_tail
from eca.engine.children.stages import open_stage, stage_commit
from eca.engine.status import branch_so_far
from eca.nodes.effects.not_in_snapshots import work_not_in_snapshots
from eca.processes.environment import command_environment
from eca.processes.jobs import Jobs
from eca.workspace import restore
from eca.workspace.snapshots import Snapshots

_SETUP_SECONDS = 3600


def holds_only_copy(store: Store, thread: str, jobs: Iterable[Jobs]) -> bool:
    """Whether a worker's folder may hold work that no snapshot has, on any branch of the thread."""
    steps = store.steps.all(thread)
    parents = {step.parent for step in steps}
    tips = (branch_so_far(step, store) for step in steps if step.key not in parents)
    return any(each.has_unrecorded() for each in jobs) or any(any(work_not_in_snapshots(branch)) for branch in tips)


@dataclass
class Workspace:
    store: Store
    thread: Thread
    folder: Path
    settings: Settings

    def prepare(self) -> None:
        """Make the folder hold the thread's files. It is reused if it is up to date, and otherwise rebuilt."""
        branch, snapshot, in_flight = self._latest()
        stage = open_stage(self.store.steps.head(self.thread.id), self.store)
        running = stage.thread if stage else self.thread.id
        with closing(Jobs(self.store.home.jobs(running), command_environment(self.settings.secret))) as jobs:
            if in_flight and jobs.has_started(in_flight) and self.folder.is_dir():
                return  # the command was started in this folder, so its result can be collected
            is_briefed = any(isinstance(each, Briefing) for each in branch.records)
            is_current = is_briefed and self._is_current(branch)
            if is_briefed and not (snapshot or is_current):
                raise EcaError(
                    f"The workspace was too large for snapshots, so its files are only in {self.thread.workspace}, on "
                    "the worker that ran it. Let that worker resume the thread, or take the files from there."
                )
            jobs.stop_all()
            if not is_current:
                self._rebuild(branch, snapshot, jobs)
            if in_flight:
                jobs.mark_lost(in_flight)

    def save_marker(self) -> None:
        """Record how far the thread got in this folder, so that it can be reused if nothing changes elsewhere."""
        with suppress(OSError):  # the model may have removed .git
            self._marker.write_text(json.dumps([self._latest()[0].head, self.settings.setup]))

    @property
    def _marker(self) -> Path:
        return self.folder / ".git" / "eca-left"

    def _is_current(self, branch: Branch) -> bool:
        try:
            head, setup = json.loads(self._marker.read_text())
        except (OSError, ValueError):
            return False
        self._marker.unlink()
        has_moved = any(isinstance(each, Intent | Jump | StageWork) for each in branch.since(head + 1))
        return setup == self.settings.setup and bool(branch.find(head)) and not has_moved

    def _latest(self) -> tuple[Branch, str | None, str]:
        """Return the thread's branch, its latest snapshot, and the job name of a command that has no result yet.

        The records that a killed node wrote are included, and so are those of a stage's thread that is under way.
        """
        head = self.store.steps.head(self.thread.id)
        state = head.state
        branch, in_flight = self.store.branch(state), InFlight.after(state.head, self.store.log)
        branch.records += in_flight.records
        if stage := open_stage(head, self.store):
            its_head = self.store.steps.head(stage.thread).state.head
            in_flight = InFlight.after(its_head, self.store.log)
            its_records = [*self.store.log.ancestors(its_head), *in_flight.records]
            branch.records = sorted([*branch.records, *its_records], key=lambda record: record.id)
        taken = [
            each.snapshot for each in branch.since(state.head + 1) if isinstance(each, Briefing | Intent | FileChanges)
        ]
        snapshot = next(filter(None, reversed(taken)), state.snapshot)
        return branch, snapshot, in_flight.open_intent.job if in_flight.open_intent else ""

    def _rebuild(self, branch: Branch, snapshot: str | None, jobs: Jobs) -> None:
        if self.folder.exists() and holds_only_copy(self.store, self.thread.id, [jobs]):
            self.folder.rename(tempfile.mkdtemp(prefix=f"{self.folder.name}.kept-", dir=self.folder.parent))
        jobs.clear()
        self._clone(next((each.commit for each in branch.records if isinstance(each, Briefing)), None))
        if commit := stage_commit(self.store.steps.head(self.thread.id), branch):
            if not has_commit(self.folder, commit):
                raise EcaError(
                    f"A stage made the commit {commit[:12]}, which only {self.thread.workspace} has, on the worker "
                    "that ran it. Push it from there, and then resume the thread."
                )
            self._git("reset", "--quiet", "--hard", commit, "--")
        # The setup command needs the network and runs outside the sandbox, so it must not run what a sandboxed
        # model wrote.
        if not self.settings.sandbox:
            self._restore(branch, snapshot)
        self._run_setup_command(jobs)
        self._restore(branch, snapshot)

    def _clone(self, commit: str | None) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        self._git("clone", "--quiet", "--", str(self.thread.repository), ".")
        if self.thread.ref:
            self._git("checkout", "--quiet", self.thread.ref, "--")
        if commit:  # the branch may have moved since the thread began
            self._git("reset", "--quiet", "--hard", commit, "--")
        self._git("submodule", "update", "--quiet", "--init", "--recursive")

    def _git(self, *arguments: str) -> None:
        environment = command_environment(self.settings.secret)
        done = subprocess.run(
            ["git", *arguments],
            cwd=self.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            start_new_session=True,
        )
        if done.returncode:
            raise EcaError(
                f"A worker cannot check out {self.thread.repository}: {os.fsdecode(done.stderr).strip()}\n"
                "Check the URL, the ref and the worker's own git credentials, then resume the thread."
            )

    def _restore(self, branch: Branch, snapshot: str | None) -> None:
        if snapshot:
            present = Snapshots.for_branch(self.store, branch, self.folder, self.settings.secret).take()
            changes = net_changes(self.store.trees.diff(present, snapshot))
            # A file whose content is not in the snapshot is left as it was cloned.
            restorable = [each for each in changes if not (each.after and each.after.kind == "skipped")]
            restore.apply(restorable, self.folder, self.store.blobs)

    def _run_setup_command(self, jobs: Jobs) -> None:
        if command := self.settings.setup:
            exit = jobs.run("setup", ["bash", "-c", command], self.folder, _SETUP_SECONDS, lambda text: None)
            jobs.release("setup")
            if exit.code != 0:
                output = head_and_tail(exit.output.strip(), 2000)
                raise EcaError(
                    f"The set-up command `{command}` failed:\n{output}\n"
                    f"Fix the command, then run `eca resume {self.thread.id} --setup COMMAND`."
                )
