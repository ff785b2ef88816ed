"""eca's side of the supervisor: starting a job, finding it again after eca was killed, and waiting for its end."""

import codecs
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Any

from eca.core.errors import EcaError
from eca.core.faults import fault_point
from eca.core.locks import is_held, try_lock
from eca.core.records import CommandEnding

_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_SCRATCH = "scratch"
_STOP_SECONDS = 4
# A command that ends this soon after eca died still counts as watched, as the user has had no time to edit files.
_GRACE_NS = 2 * 10**9
_LAG_NS = 5 * 10**8  # eca counts as having seen a command end if it notices within this time


@dataclass(frozen=True)
class Exit:
    """How a command ended, and its output."""

    output: str
    ending: CommandEnding = "unknown"
    code: int | None = None
    background: bool = False  # the command left a process running
    watched_until: int | None = None  # if eca did not see the command end: when eca stopped watching it, in ns
    stdout: str | None = None  # without stderr, if the job kept it so
    stderr: str = ""


class Jobs:
    """The jobs of one thread. Each job is a folder, which is locked while its command runs."""

    def __init__(self, folder: Path, environment: Mapping[str, str], stop: Event | None = None) -> None:
        """Setting `stop` has the effect of Ctrl-C on a wait, for an OS thread that signals cannot reach."""
        self._folder, self._stop = folder, stop
        self.environment = environment
        self._launched: set[str] = set()
        self._supervisor: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    def scratch(self) -> Path:
        """A folder that the thread's commands share until its task ends."""
        (self._folder / _SCRATCH).mkdir(parents=True, exist_ok=True)
        return self._folder / _SCRATCH

    def reserve(self) -> str:
        """Name a new job, and make its folder. A job that is in the log and has no folder began on another machine."""
        (job := self._folder / secrets.token_hex(8)).mkdir(mode=0o700, parents=True)
        return job.name

    def is_known(self, name: str) -> bool:
        return (self._folder / name).exists()

    def has_started(self, name: str) -> bool:
        return is_held(self._folder / name) or (self._folder / name / "started").exists()

    def is_running(self, name: str) -> bool:
        return is_held(self._folder / name)

    def ran_since(self, name: str, timestamp: float) -> bool:
        return self.is_running(name) or _modified_at(self._folder / name / "exit.json") >= timestamp * 1e9

    def has_unrecorded(self) -> bool:
        """Whether a command has run here whose changes may not all be in the log."""
        return any(self.has_started(job.name) and not self.is_lost(job.name) for job in self._all())

    def had_background(self) -> bool:
        """Whether a job that has not been discarded left a process running."""
        return any(_exit_report(job).get("background") for job in self._all())

    def ended_background(self) -> list[str]:
        """The jobs that left background processes, all of which have since ended."""
        return [job.name for job in self._all() if _exit_report(job).get("background") and not is_held(job / "output")]

    def ran_elsewhere(self, name: str, cwd: Path) -> bool:
        """Whether the job was started in a folder other than `cwd`."""
        if self.is_lost(name):
            return False
        job_cwd: str = json.loads((self._folder / name / "spec.json").read_bytes())["cwd"]
        return job_cwd != str(cwd)

    def mark_lost(self, name: str) -> None:
        """Mark a job that may have run on another machine, so that it never starts here and its outcome is unknown."""
        (self._folder / name).mkdir(mode=0o700, parents=True, exist_ok=True)
        (self._folder / name / "started").touch()

    def is_lost(self, name: str) -> bool:
        return not (self._folder / name / "spec.json").exists()

    def run(
        self,
        name: str,
        argv: Sequence[str],
        cwd: Path,
        seconds: float,
        show: Callable[[str], None] = lambda text: None,
        **more: Any,
    ) -> Exit:
        """Start the job unless it has ever started, and wait for it. `more` is for `start`."""
        self.start(name, argv, cwd, seconds, **more)
        return self.wait(name, show)

    def start(
        self,
        name: str,
        argv: Sequence[str],
        cwd: Path,
        seconds: float,
        *,
        variables: Mapping[str, str] = {},
        keeps_stdout: bool = False,
        stdin: str | None = None,
        label: Mapping[str, str] = {},
    ) -> None:
        """Start the job unless it has ever started. A `label` with a name makes it a named process."""
        job = self._folder / name
        if not self.has_started(name):
            job.mkdir(mode=0o700, parents=True, exist_ok=True)
            (job / "stop").unlink(missing_ok=True)
            if stdin is not None:
                (job / "stdin").write_bytes(stdin.encode())
            spec = {"argv": argv, "cwd": str(cwd), "seconds": seconds, **label}
            (job / "spec.json").write_text(json.dumps(spec | {"variables": variables, "keeps_stdout": keeps_stdout}))
            self._send_to_supervisor(job)
            self._launched.add(name)

    def wait(self, name: str, show: Callable[[str], None] = lambda text: None) -> Exit:
        job, started_at = self._folder / name, time.monotonic()
        is_watched = name in self._launched
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        pieces, offset, running = [], 0, True
        while running:
            time.sleep(min(0.05, 0.0005 + (time.monotonic() - started_at) / 10))
            running = is_held(job)
            if running and self._stop and self._stop.is_set():
                raise KeyboardInterrupt
            if is_watched:
                with suppress(OSError):
                    os.utime(job / "spec.json")  # a heartbeat, which shows when eca was killed
            data = _read_from(job / "output", offset)
            offset += len(data)
            if text := decoder.decode(data, final=not running).replace("\0", "\ufffd"):
                pieces.append(text)
                show(text)
        if not (job / "started").exists():
            raise EcaError(f"The command could not be started. Check that {self._folder} has room, then resume.")
        report = _exit_report(job)
        # After Ctrl-Z, eca may notice the end long after it happened.
        saw_the_end = is_watched and time.time_ns() - _modified_at(job / "exit.json") < _LAG_NS
        watched_until = None if saw_the_end else _watched_until(job, report)
        stdout = _read_from(job / "stdout", 0).decode(errors="replace") if (job / "stdout").exists() else None
        stderr = "" if stdout is None else _read_from(job / "stderr", 0).decode(errors="replace")
        return Exit("".join(pieces), watched_until=watched_until, stdout=stdout, stderr=stderr, **report)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)
        if self._stop and self._stop.is_set():
            raise KeyboardInterrupt

    def background_commands(self) -> list[str]:
        """The commands that left a process which still runs."""
        left = (job for job in self._all() if _exit_report(job).get("background") and is_held(job / "output"))
        return [json.loads((job / "spec.json").read_bytes())["argv"][-1] for job in left]

    def discard(self, name: str) -> None:
        """Delete the folder of a job whose changes are in the log."""
        shutil.rmtree(self._folder / name, ignore_errors=True)

    def release(self, name: str) -> None:
        """Discard a job whose result is in the log, unless it left a process that may still change files."""
        if not _exit_report(self._folder / name).get("background"):
            self.discard(name)

    def stop_all(self) -> None:
        """Stop all the thread's commands, foreground and background. Their output and exit status stay readable."""
        self.stop(self._all())

    def stop(self, jobs: Sequence[Path]) -> None:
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

    def _all(self) -> list[Path]:
        return [job for job in self._folder.glob("*") if job.name not in (_SCRATCH, "sandbox")]

    def _send_to_supervisor(self, job: Path) -> None:
        """Send the locked folder's descriptor to the supervisor, so that the job is never running while unlocked."""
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
                    env=self.environment,
                    start_new_session=True,
                )
            self._supervisor = (process, ours)
        return self._supervisor[1]


def _exit_report(job: Path) -> dict[str, Any]:
    """The content of a job's exit.json. Empty if the job has not ended, or if its supervisor died."""
    try:
        return dict(json.loads((job / "exit.json").read_bytes()))
    except (FileNotFoundError, ValueError):
        return {}


def _watched_until(job: Path, report: dict[str, Any]) -> int:
    seen, ended = _modified_at(job / "spec.json"), _modified_at(job / "exit.json")
    return ended if report.get("ending") == "exited" and ended - seen < _GRACE_NS else min(seen, ended or seen)


def _modified_at(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except FileNotFoundError:
        return 0


def _read_from(path: Path, offset: int) -> bytes:
    try:
        with path.open("rb") as file:
            file.seek(offset)
            return file.read()
    except FileNotFoundError:
        return b""
