"""Runs one job in its own process, until the job's thread ends or waits, or until the worker must stop."""

import shutil
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Event

from eca.checkpoints.store import Store
from eca.core.database import Disconnected
from eca.core.errors import EcaError
from eca.core.home import Home
from eca.core.locks import Busy, holding
from eca.core.state import Status
from eca.core.text import valid_unicode
from eca.engine.args import RunArgs
from eca.engine.broadcast import stoppable
from eca.engine.children.family import waiting_parent
from eca.engine.children.queued import is_out_of_budget, queue_next
from eca.engine.engine import Engine
from eca.engine.session import Session
from eca.engine.setup import resolve_settings
from eca.engine.status import result_of
from eca.processes.jobs import Jobs
from eca.workers.workspace import Workspace, holds_only_copy

_LOCK_SUFFIX = ".eca-lock"  # each workspace has a lock file beside it


@dataclass
class Job:
    home: Home
    workdir: Path
    args: RunArgs
    thread: str
    job: int
    _is_prepared: bool = False  # stays true across a lost connection, for as long as this job holds the ticket

    def main(self, parent: Connection) -> None:
        """The entry point of the job's process.

        Nothing is sent through `parent`. The pipe closes when this process exits, which is all that the worker needs to
        know.
        """
        stopping = Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: stopping.set())
        with self._locked_folder() as folder:
            args = replace(self.args, workspace=folder, should_pause=stopping.is_set, is_worker=True, wait_seconds=30)
            while True:
                with suppress(Disconnected):
                    return self._attempt(folder, args)
                if stopping.wait(1):  # a running command continues while the database is unreachable
                    return None

    def _attempt(self, folder: Path, args: RunArgs) -> None:
        """Connect to the database, and run the thread if this job still holds its ticket.

        The ticket is read on each new connection, because the thread may have been taken over while this process was
        disconnected.
        """
        with Engine(replace(self.home, jobs_folder=_jobs_folder(folder))) as engine:
            store = engine.store
            if self._holds_ticket(store):
                args = _sharing_budget(args, waiting_parent(store.threads.get(self.thread), store), store)
                with engine.session(self.thread, args, lambda event: None) as session:
                    if self._holds_ticket(store):
                        self._run(store, session, folder, args)
                        self._release_ticket(store)
        for each in _jobs_in(folder):
            each.stop_all()

    def _run(self, store: Store, session: Session, folder: Path, args: RunArgs) -> None:
        thread, head = store.threads.get(self.thread), store.steps.head(self.thread)
        try:
            kept = store.options(head.state)
            settings = resolve_settings(self.home, Path(thread.project), args.flags, kept.flags, "", kept.submitted)
            workspace = Workspace(store, thread, folder, settings)
            if not self._is_prepared:
                with stoppable():
                    workspace.prepare()
                self._is_prepared = True
            if self._holds_ticket(store):
                list(session.results(Session.resume))
            workspace.save_marker()
        except KeyboardInterrupt:
            pass
        except Disconnected:
            raise
        except (EcaError, OSError) as error:
            thread = store.threads.get(self.thread)
            thread.error = valid_unicode(str(error))
            store.threads.save(thread)

    def _release_ticket(self, store: Store) -> None:
        """Give up the thread's ticket. Queue its children or its parent if due, or itself if it was only paused."""
        result = result_of(store.threads.get(self.thread), store.steps.head(self.thread), store)
        with store.database.transaction(sync=True):
            holds_ticket = self._holds_ticket(store, for_update=True)
            store.queue.end(self.thread, self.job)
            parent = waiting_parent(store.threads.get(self.thread), store) or self.thread
            if holds_ticket and not queue_next(parent, store) and result.status is Status.QUEUED:
                store.queue.add(self.thread, is_urgent=True)

    def _holds_ticket(self, store: Store, *, for_update: bool = False) -> bool:
        ticket = store.queue.ticket(self.thread, for_update=for_update)
        return ticket is not None and ticket.job == self.job

    @contextmanager
    def _locked_folder(self) -> Iterator[Path]:
        """Lock and yield the workspace's folder.

        The folder has the same name on every machine, unless a frozen worker on this machine still holds its lock.
        """
        with ExitStack() as held:
            try:
                held.enter_context(holding(self.workdir / f"{self.thread}{_LOCK_SUFFIX}", busy=""))
                folder = self.workdir / self.thread
            except Busy:
                folder = self.workdir / f"{self.thread}+{self.job}"
                held.enter_context(holding(self.workdir / f"{folder.name}{_LOCK_SUFFIX}", busy=""))
            yield folder


def _sharing_budget(args: RunArgs, parent: str | None, store: Store) -> RunArgs:
    """Make a child pause once it and its siblings have used up their parent's budget."""
    return (
        replace(args, should_pause=lambda: args.should_pause() or is_out_of_budget(parent, store)) if parent else args
    )


def remove_unused_workspaces(store: Store, workdir: Path) -> list[str]:
    """Remove the workspaces that no thread will return to. Returns a message for each one that has to be kept."""
    kept = []
    for lock_file in workdir.glob(f"*{_LOCK_SUFFIX}"):
        folder = lock_file.with_suffix("")
        with suppress(Busy), holding(lock_file, busy="", timeout=0):
            thread = store.threads.find(name := folder.name.partition("+")[0])
            if thread and thread.workspace == str(folder) and store.steps.head(name).next:
                continue
            for each in (jobs := _jobs_in(folder)):
                each.stop_all()
            if thread and folder.exists() and holds_only_copy(store, name, jobs):
                kept.append(f"Keeping {folder}, which may hold work of thread {name} that no snapshot has.")
            else:
                shutil.rmtree(_jobs_folder(folder), ignore_errors=True)
                shutil.rmtree(folder, ignore_errors=True)
            lock_file.unlink()  # a folder without a lock file is not checked again
    return kept


def _jobs_in(folder: Path) -> list[Jobs]:
    """The jobs of the thread that a workspace is for, and of its stages."""
    return [Jobs(each, {}) for each in _jobs_folder(folder).glob("*") if each.is_dir()]


def _jobs_folder(folder: Path) -> Path:
    """The folder for a workspace's commands. It is beside the workspace, so workers on one machine never share one."""
    return folder.with_name(f"{folder.name}.eca-jobs")
