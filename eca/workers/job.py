"""One job, in a process of its own: run its thread until that ends or waits, or until the worker must stop."""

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
from eca.engine.engine import Engine
from eca.engine.session import Session
from eca.engine.setup import resolve_settings
from eca.engine.status import result_of
from eca.processes.jobs import Jobs
from eca.workers.workspace import Workspace, holds_only_copy

_MARK = ".eca-lock"  # beside each workspace


@dataclass
class Job:
    home: Home
    workdir: Path
    args: RunArgs
    thread: str
    job: int
    _is_prepared: bool = False  # it stays so across a lost connection, for as long as the ticket is ours

    def work(self, parent: Connection) -> None:
        """`parent` closes with this process, which is all that the worker needs to know."""
        leaving = Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: leaving.set())
        with self._folder() as folder:
            args = replace(self.args, workspace=folder, should_pause=leaving.is_set, is_worker=True, wait_seconds=30)
            while True:
                with suppress(Disconnected):
                    return self._attempt(folder, args)
                if leaving.wait(1):  # a command in flight goes on meanwhile
                    return None

    def _attempt(self, folder: Path, args: RunArgs) -> None:
        """The ticket is read on each new connection, since the thread may have been taken over while there was none."""
        with Engine(replace(self.home, jobs_folder=_jobs_of(folder))) as engine:
            store = engine.store
            if self._is_wanted(store):
                with engine.session(self.thread, args, lambda event: None) as session:
                    if self._is_wanted(store):
                        self._run(store, session, folder, args)
                        self._hand_back(store)
        Jobs(_jobs_of(folder) / self.thread, {}).stop_all()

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
            if self._is_wanted(store):
                list(session.results(Session.resume))
            workspace.leave()
        except KeyboardInterrupt:
            pass
        except Disconnected:
            raise
        except (EcaError, OSError) as error:
            thread = store.threads.get(self.thread)
            thread.error = valid_unicode(str(error))
            store.threads.save(thread)

    def _hand_back(self, store: Store) -> None:
        result = result_of(store.threads.get(self.thread), store.steps.head(self.thread), store)
        with store.database.transaction(sync=True):
            is_wanted = self._is_wanted(store, to_change=True)
            store.queue.end(self.thread, self.job)
            if is_wanted and result.status is Status.QUEUED:
                store.queue.add(self.thread, is_urgent=True)

    def _is_wanted(self, store: Store, *, to_change: bool = False) -> bool:
        ticket = store.queue.ticket(self.thread, to_change=to_change)
        return ticket is not None and ticket.job == self.job

    @contextmanager
    def _folder(self) -> Iterator[Path]:
        """The same on every machine, unless a frozen worker on this one still has it."""
        with ExitStack() as held:
            try:
                held.enter_context(holding(self.workdir / f"{self.thread}{_MARK}", busy=""))
                folder = self.workdir / self.thread
            except Busy:
                folder = self.workdir / f"{self.thread}+{self.job}"
                held.enter_context(holding(self.workdir / f"{folder.name}{_MARK}", busy=""))
            yield folder


def tidy(store: Store, workdir: Path) -> list[str]:
    """Remove the workspaces that no thread will come back to. Returns a line for each that has to be kept instead."""
    kept = []
    for mark in workdir.glob(f"*{_MARK}"):
        folder = mark.with_suffix("")
        with suppress(Busy), holding(mark, busy="", timeout=0):
            thread = store.threads.find(name := folder.name.partition("+")[0])
            if thread and thread.workspace == str(folder) and store.steps.head(name).next:
                continue
            (jobs := Jobs(_jobs_of(folder) / name, {})).stop_all()
            if thread and folder.exists() and holds_only_copy(store, name, jobs):
                kept.append(f"Keeping {folder}, which may hold work of thread {name} that no snapshot has.")
            else:
                shutil.rmtree(_jobs_of(folder), ignore_errors=True)
                shutil.rmtree(folder, ignore_errors=True)
            mark.unlink()  # a folder with no mark is not looked at again
    return kept


def _jobs_of(folder: Path) -> Path:
    """Beside the workspace, so that two workers on one machine never take each other's commands for their own."""
    return folder.with_name(f"{folder.name}.eca-jobs")
