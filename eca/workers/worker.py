"""A worker. procrastinate hands out the jobs and keeps the heartbeats; this runs each job, and buries the dead."""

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
from eca.engine.background import fork_off
from eca.engine.broadcast import STOP
from eca.engine.engine import Engine
from eca.workers.connector import RetryingConnector
from eca.workers.job import Job, tidy
from eca.workers.takeover import take_over

T = TypeVar("T")
_BEATS = 6  # in the time after which a silent worker counts as dead

for _name in ("procrastinate", "psycopg"):
    logging.getLogger(_name).addHandler(logging.NullHandler())  # they log a traceback for each try at a lost server


@dataclass
class Worker:
    engine: Engine
    args: RunArgs
    workdir: Path
    concurrency: int
    takeover_seconds: float
    tell: Callable[[str], None]
    _signals: int = 0  # after the first, runs stop between steps; after the second, at once
    _running: set[int | None] = field(default_factory=set)

    async def serve(self) -> None:
        database = self.engine.store.database
        assert isinstance(database, Postgres)
        self._connector = RetryingConnector(database.conninfo, lambda: self._signals > bool(self._running))
        self._app = App(connector=self._connector)
        self._app.task(name=TASK, pass_context=True)(self._run)
        beat = self.takeover_seconds / _BEATS
        self._fetcher = Fetcher(
            self._app,
            concurrency=self.concurrency,
            delete_jobs="always",
            install_signal_handlers=False,
            fetch_job_polling_interval=beat,
            abort_job_polling_interval=beat,
            update_heartbeat_interval=beat,
            stalled_worker_timeout=100 * self.takeover_seconds,
        )
        (loop := asyncio.get_running_loop()).set_default_executor(ThreadPoolExecutor(self.concurrency + 4))
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, self._leave)
        async with self._app.open_async():
            watching = asyncio.create_task(self._watch(beat))
            self.tell(f"Working on {database.name}, in {self.workdir}.")
            while not self._signals:
                try:
                    await self._fetcher.run()
                except ConnectorException as error:  # as when it was struck off the list while it was frozen
                    self.tell(f"Registering again, after: {error.__cause__}")
                    await asyncio.sleep(beat)
            watching.cancel()

    def _leave(self) -> None:
        self._signals += 1
        self.tell("Stopping each thread at its next step. Another signal stops them at once.")
        self._fetcher.stop()

    def _run(self, context: JobContext, thread: str) -> None:
        """Not a coroutine, which procrastinate would cancel on an abort, leaving the process behind."""
        self._running.add(job := context.job.id or 0)
        try:
            self.tell(f"Took thread {thread}.")
            self._attend(Job(self.engine.home, self.workdir, self.args, thread, job), context)
        finally:
            # A job that ended well has given up its ticket. Any other must not keep it, for its job now ends.
            fate = self._patiently(lambda: take_over(self.engine.store, thread, job))
            self._running.discard(job)
        status = self._patiently(lambda: self.engine.listing(thread)).status
        self.tell(f"Thread {thread} {fate or f'is {status}'}.")

    def _attend(self, job: Job, context: JobContext) -> None:
        process, pipe = fork_off(job.work)
        with pipe:
            while not pipe.poll(0.2):
                with suppress(ProcessLookupError):
                    if self._signals:
                        os.kill(process, signal.SIGTERM)
                    if self._signals > 1 or context.should_abort():
                        os.kill(process, STOP)

    async def _watch(self, beat: float) -> None:
        jobs, unclaimed = self._app.job_manager, set[int | None]()
        while True:
            await asyncio.sleep(beat)
            try:
                if self._signals and self._fetcher.worker_id:  # procrastinate stops these while its jobs end
                    await jobs.update_heartbeat(self._fetcher.worker_id)
                lost = list(await jobs.get_stalled_jobs(seconds_since_heartbeat=self.takeover_seconds))
                # A job can be handed to this worker just as the connection breaks.
                own = await jobs.list_jobs_async(status="doing", worker_id=self._fetcher.worker_id or 0)
                idle = [job for job in own if job.id not in self._running]
                lost, unclaimed = lost + [job for job in idle if job.id in unclaimed], {job.id for job in idle}
                # While the database was away, nobody's heart could beat.
                if time.monotonic() - self._connector.failed_at > self.takeover_seconds:
                    for job in lost:
                        await self._reap_dead_job(job)
                for line in await asyncio.to_thread(tidy, self.engine.store, self.workdir):
                    self.tell(line)
            except (EcaError, OSError, ConnectorException) as error:
                self.tell(f"Trying again, after: {error.__cause__ if isinstance(error, ConnectorException) else error}")

    async def _reap_dead_job(self, job: QueuedJob) -> None:
        thread = str(job.task_kwargs["thread"])
        if fate := await asyncio.to_thread(take_over, self.engine.store, thread, job.id or 0, is_silent=True):
            self.tell(f"Thread {thread} {fate}.")
        await self._app.job_manager.finish_job(job, Status.FAILED, delete_job=True)

    def _patiently(self, function: Callable[[], T]) -> T:
        while True:
            with suppress(Disconnected):
                return function()
            if self._signals > 1:
                return function()
            time.sleep(0.5)
