"""The worker. procrastinate hands out jobs and records heartbeats; this module runs the jobs and reaps dead ones."""

import asyncio
import logging
import os
import signal
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from procrastinate import App, JobContext
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job as QueuedJob
from procrastinate.jobs import Status
from procrastinate.worker import Worker as Fetcher

from eca.checkpoints.queue import TASK
from eca.core.database import Disconnected
from eca.core.database.postgres import Postgres
from eca.core.errors import EcaError
from eca.engine.args import RunArgs
from eca.engine.background import start_process
from eca.engine.broadcast import STOP
from eca.engine.engine import Engine
from eca.workers.connector import RetryingConnector
from eca.workers.job import Job, remove_unused_workspaces
from eca.workers.takeover import take_over

T = TypeVar("T")
_HEARTBEATS_PER_TIMEOUT = 6  # a worker counts as dead after missing this many heartbeats

for _name in ("procrastinate", "psycopg"):
    logging.getLogger(_name).addHandler(logging.NullHandler())  # they log a traceback for each failed reconnect


@dataclass
class Worker:
    engine: Engine
    args: RunArgs
    workdir: Path
    concurrency: int
    takeover_seconds: float
    log: Callable[[str], None]
    _signals: int = 0  # stop signals received: after one, runs stop between steps; after two, at once
    _running: set[int | None] = field(default_factory=set)

    async def serve(self) -> None:
        database = self.engine.store.database
        assert isinstance(database, Postgres)
        self._connector = RetryingConnector(database.conninfo, lambda: self._signals > bool(self._running))
        self._app = App(connector=self._connector)
        self._app.task(name=TASK, pass_context=True)(self._run)
        interval = self.takeover_seconds / _HEARTBEATS_PER_TIMEOUT
        self._fetcher = Fetcher(
            self._app,
            concurrency=self.concurrency,
            delete_jobs="always",
            install_signal_handlers=False,
            fetch_job_polling_interval=interval,
            abort_job_polling_interval=interval,
            update_heartbeat_interval=interval,
            stalled_worker_timeout=100 * self.takeover_seconds,
        )
        (loop := asyncio.get_running_loop()).set_default_executor(ThreadPoolExecutor(self.concurrency + 4))
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, self._on_stop_signal)
        async with self._app.open_async():
            monitor = asyncio.create_task(self._monitor(interval))
            self.log(f"Working on {database.name}, in {self.workdir}.")
            while not self._signals:
                try:
                    await self._fetcher.run()
                except ConnectorException as error:  # for example, this worker was unregistered while it was frozen
                    self.log(f"Registering again after an error: {error.__cause__}")
                    await asyncio.sleep(interval)
            monitor.cancel()

    def _on_stop_signal(self) -> None:
        self._signals += 1
        self.log("Stopping each thread at its next step. Another signal stops them at once.")
        self._fetcher.stop()

    def _run(self, context: JobContext, thread: str) -> None:
        """Run one job. This is not a coroutine, as procrastinate would cancel that on an abort and leak the process."""
        self._running.add(job := context.job.id or 0)
        try:
            self.log(f"Took thread {thread}.")
            self._run_in_process(Job(self.engine.home, self.workdir, self.args, thread, job), context)
        finally:
            # A job that ended normally has released its ticket. If it still holds the ticket, take the thread over.
            takeover = self._retrying(lambda: take_over(self.engine.store, thread, job))
            self._running.discard(job)
        status = self._retrying(lambda: self.engine.listing(thread)).status
        self.log(f"Thread {thread} {takeover or f'is {status}'}.")

    def _run_in_process(self, job: Job, context: JobContext) -> None:
        """Run a job in a child process until that exits, and pass on any request to stop."""
        process, pipe = start_process(job.main)
        with pipe:
            while not pipe.poll(0.2):
                with suppress(ProcessLookupError):
                    if self._signals:
                        os.kill(process, signal.SIGTERM)
                    if self._signals > 1 or context.should_abort():
                        os.kill(process, STOP)

    async def _monitor(self, interval: float) -> None:
        """At each interval, take over the threads of dead workers and remove unused workspaces."""
        jobs, unclaimed = self._app.job_manager, set[int | None]()
        while True:
            await asyncio.sleep(interval)
            try:
                if self._signals and self._fetcher.worker_id:  # procrastinate stops heartbeats during shutdown
                    await jobs.update_heartbeat(self._fetcher.worker_id)
                lost = list(await jobs.get_stalled_jobs(seconds_since_heartbeat=self.takeover_seconds))
                # A job can be assigned to this worker just as the connection breaks, and then never starts. It counts
                # as lost once it has been found idle twice in a row.
                own = await jobs.list_jobs_async(status="doing", worker_id=self._fetcher.worker_id or 0)
                idle = [job for job in own if job.id not in self._running]
                lost, unclaimed = lost + [job for job in idle if job.id in unclaimed], {job.id for job in idle}
                # No worker could send heartbeats while the database was down, so allow time for them to resume.
                if time.monotonic() - self._connector.failed_at > self.takeover_seconds:
                    for job in lost:
                        await self._reap_dead_job(job)
                for line in await asyncio.to_thread(remove_unused_workspaces, self.engine.store, self.workdir):
                    self.log(line)
            except (EcaError, OSError, ConnectorException) as error:
                cause = error.__cause__ if isinstance(error, ConnectorException) else error
                self.log(f"Trying again after an error: {cause}")

    async def _reap_dead_job(self, job: QueuedJob) -> None:
        thread = str(job.task_kwargs["thread"])
        if takeover := await asyncio.to_thread(take_over, self.engine.store, thread, job.id or 0, is_silent=True):
            self.log(f"Thread {thread} {takeover}.")
        await self._app.job_manager.finish_job(job, Status.FAILED, delete_job=True)

    def _retrying(self, function: Callable[[], T]) -> T:
        while True:
            with suppress(Disconnected):
                return function()
            if self._signals > 1:
                return function()
            time.sleep(0.5)
