"""eca's side of the supervisor: start a job, or find it again after a kill, and follow it to its end."""

import codecs
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from eca.core.errors import EcaError
from eca.core.faults import fault_point
from eca.core.locks import is_held, try_lock
from eca.core.records import CommandEnding

_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_SCRATCH = "scratch"
_STOP_SECONDS = 4


@dataclass(frozen=True)
class Exit:
    output: str
    ending: CommandEnding = "unknown"
    code: int | None = None
    background: bool = False
    # When it ended, in ns, if no eca was there to see it. What was written after that is the user's.
    unattended_since: int | None = None


class Jobs:
    """The jobs of one thread, each a folder that is locked for as long as its command runs."""

    def __init__(self, folder: Path, environment: Mapping[str, str]) -> None:
        self._folder = folder
        self._environment = environment
        self._launched: set[str] = set()
        self._supervisor: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    def scratch(self) -> Path:
        """A folder that the thread's commands share until its task ends."""
        (self._folder / _SCRATCH).mkdir(parents=True, exist_ok=True)
        return self._folder / _SCRATCH

    def has_started(self, name: str) -> bool:
        return is_held(self._folder / name) or (self._folder / name / "started").exists()

    def write_off(self, name: str) -> None:
        """It was meant for another machine, and may have run there. So it never starts, and its outcome is unknown."""
        (self._folder / name).mkdir(mode=0o700, parents=True, exist_ok=True)
        (self._folder / name / "started").touch()

    def run(self, name: str, argv: Sequence[str], cwd: Path, seconds: float, show: Callable[[str], None]) -> Exit:
        """Start the job unless it has ever started, and wait for it."""
        job = self._folder / name
        if not self.has_started(name):
            job.mkdir(mode=0o700, parents=True, exist_ok=True)
            (job / "stop").unlink(missing_ok=True)
            (job / "spec.json").write_text(json.dumps({"argv": argv, "cwd": str(cwd), "seconds": seconds}))
            self._hand_over(job)
            self._launched.add(name)
        return self.wait(name, show)

    def wait(self, name: str, show: Callable[[str], None]) -> Exit:
        job, began = self._folder / name, time.monotonic()
        unattended = name not in self._launched and not is_held(job)
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        pieces, offset, running = [], 0, True
        while running:
            time.sleep(min(0.05, 0.0005 + (time.monotonic() - began) / 10))
            running = is_held(job)
            data = _read_from(job / "output", offset)
            offset += len(data)
            if text := decoder.decode(data, final=not running).replace("\0", "\ufffd"):
                pieces.append(text)
                show(text)
        if not (job / "started").exists():
            raise EcaError(f"The command could not be started. Check that {self._folder} has room, then resume.")
        try:
            report = job / "exit.json"
            ended = report.stat().st_mtime_ns if unattended else None
            return Exit("".join(pieces), unattended_since=ended, **json.loads(report.read_bytes()))
        except (FileNotFoundError, ValueError):
            return Exit("".join(pieces))

    def discard(self, name: str) -> None:
        """Forget a job whose result is in the log. One with background processes keeps its folder, to be stopped by."""
        if not is_held(self._folder / name / "output"):
            shutil.rmtree(self._folder / name, ignore_errors=True)

    def stop_all(self) -> None:
        """End every command of the thread, in the foreground or the background. What each did can still be read."""
        jobs = [job for job in self._folder.glob("*") if job.name != _SCRATCH]
        for job in jobs:
            with suppress(FileNotFoundError):
                (job / "stop").touch()
        deadline = time.monotonic() + _STOP_SECONDS
        while any(is_held(job) or is_held(job / "output") for job in jobs) and time.monotonic() < deadline:
            time.sleep(0.01)

    def clear(self) -> None:
        self.stop_all()
        shutil.rmtree(self._folder, ignore_errors=True)

    def close(self) -> None:
        if self._supervisor:
            process, channel = self._supervisor
            channel.close()
            process.wait()
            self._supervisor = None

    def _hand_over(self, job: Path) -> None:
        """Pass on the lock itself, so that there is no instant at which the job is under way and nobody holds it."""
        lock = os.open(job, os.O_RDONLY)
        try:
            while not try_lock(lock):
                time.sleep(0.01)
            fault_point("job.locked")
            socket.send_fds(self._channel(), [b"!"], [lock])
            fault_point("job.sent")
        finally:
            os.close(lock)

    def _channel(self) -> socket.socket:
        if self._supervisor and self._supervisor[0].poll() is not None:
            self.close()
        if not self._supervisor:
            ours, theirs = socket.socketpair()
            with theirs:
                process = subprocess.Popen(
                    [sys.executable, "-IS", _SUPERVISOR, str(theirs.fileno())],
                    pass_fds=[theirs.fileno()],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    cwd="/",
                    env=self._environment,
                    start_new_session=True,
                )
            self._supervisor = (process, ours)
        return self._supervisor[1]


def _read_from(path: Path, offset: int) -> bytes:
    try:
        with path.open("rb") as file:
            file.seek(offset)
            return file.read()
    except FileNotFoundError:
        return b""
