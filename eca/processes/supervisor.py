"""The process that runs commands, in a session of its own so that it outlives eca.

It is started as a script with `python -IS`, and so may use the standard library only. eca sends it the descriptor of a
job's folder, already locked, and it forks a monitor process for that job. The folder contains:

    spec.json   what to run, from eca
    started     synced to disk before anything runs
    output      stdout and stderr; locked until all of the job's processes have ended, or the job is stopped
    stdin       the job's input, if it has any
    stdout      the start of stdout alone, if the spec asks for that; likewise stderr
    log.N       for a job with a name, in place of `output`: the latest output, from byte N on
    exit.json   how the job ended; the folder's lock is released once this file exists
    stop        from eca: end the job
"""

import ctypes
import fcntl
import json
import os
import select
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

# Output beyond these limits is dropped from the middle, so that disk and memory use stay bounded.
HEAD_BYTES = 4 * 2**20
TAIL_BYTES = 2**20
_GRACE_SECONDS = 1.0
_POLL_SECONDS = 0.05
_PR_SET_CHILD_SUBREAPER = 36
_ADOPTS_ORPHANS = sys.platform == "linux"  # so that every process of a job stays a descendant of its monitor


def serve(channel: socket.socket) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the monitors are then reaped automatically
    while folders := socket.recv_fds(channel, 1, 1)[1]:
        if os.fork() == 0:
            try:
                channel.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                JobMonitor(folders[0]).run()
            finally:
                os._exit(0)
        os.close(folders[0])


class JobMonitor:
    """Runs one job, and keeps running for as long as any background process that the job started."""

    def __init__(self, folder: int) -> None:
        if _ADOPTS_ORPHANS:
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        os.fchdir(folder)
        self.folder = folder
        self.output = os.open("output", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        fcntl.flock(self.output, fcntl.LOCK_EX)
        self.open_pipes: list[int] = []
        self.copies: dict[int, int] = {}  # the file that gets its own copy of a pipe's data
        self.spooled = 0
        self.tail = b""
        self.is_named = False
        self.logs: list[int] = []  # where each of a named job's log files starts
        self.known_pids: list[int] = []

    def run(self) -> None:
        with open("spec.json") as file:
            spec = json.load(file)
        os.close(os.open("started", os.O_CREAT, 0o600))
        os.fsync(self.folder)
        self.is_named = "name" in spec
        stdin = os.open("stdin" if os.path.exists("stdin") else os.devnull, os.O_RDONLY)
        stdout = self.new_pipe(copy_to="stdout" if spec.get("keeps_stdout") else "")
        stderr = self.new_pipe(copy_to="stderr") if self.copies else stdout
        try:
            self.shell = subprocess.Popen(
                spec["argv"],
                cwd=spec["cwd"],
                env={**os.environ, **spec["variables"]} if spec.get("variables") else None,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            os.write(self.output, f"The command could not start: {error}\n".encode(errors="replace"))
            self.write_exit_file("exited", 127, background=False)
            return
        for writer in {stdout, stderr}:
            os.close(writer)
        ending = self.watch(time.monotonic() + spec["seconds"])
        if ending != "exited":
            terminate_all(self.processes)
        self.drain()
        self.copies = {}
        code = self.shell.wait()
        background = ending == "exited" and stays_true(self.has_survivors, 0.02)
        self.write_exit_file(ending, code if code >= 0 else 128 - code, background=background)
        while background and self.has_survivors():
            if self.is_stop_requested():
                terminate_all(self.processes if self.is_named else self.processes_except_daemons)
                return
            data = self.read(_POLL_SECONDS)  # otherwise a server would die of a broken pipe when it next logs a line
            self.spool(data if self.is_named else b"")

    def new_pipe(self, copy_to: str = "") -> int:
        """Open a pipe that feeds the output, and return its writing end."""
        reader, writer = os.pipe()
        self.open_pipes.append(reader)
        if copy_to:
            self.copies[reader] = os.open(copy_to, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        return writer

    def watch(self, deadline: float) -> str:
        pause = 0.0005
        while self.shell.poll() is None:
            if self.is_stop_requested():
                return "stopped"
            if time.monotonic() > deadline:
                return "timeout"
            self.spool(self.read(pause))
            pause = min(pause * 1.2, _POLL_SECONDS)
        return "exited"

    def read(self, seconds: float) -> bytes:
        return b"".join(map(self.read_pipe, select.select(self.open_pipes, [], [], seconds)[0]))

    def read_pipe(self, pipe: int) -> bytes:
        if not (data := os.read(pipe, 2**16)):
            self.open_pipes.remove(pipe)
        elif pipe in self.copies and os.lseek(self.copies[pipe], 0, os.SEEK_CUR) <= HEAD_BYTES:
            with suppress(OSError):
                os.write(self.copies[pipe], data)
        return data

    def spool(self, data: bytes) -> None:
        """Write output to the file. Beyond `HEAD_BYTES`, keep only its tail, in memory."""
        if self.is_named or not data:
            self.log(data)
            return
        room = max(0, HEAD_BYTES - self.spooled)
        self.spooled += len(data)
        with suppress(OSError):  # a full disk may lose output, but must not end the command
            os.write(self.output, data[:room])
        if len(data) > room:
            self.tail = (self.tail + data[room:])[-TAIL_BYTES:]

    def log(self, data: bytes) -> None:
        """Write output to the latest log file. Only the two latest are kept."""
        with suppress(OSError):
            if data and (not self.logs or self.spooled - self.logs[-1] >= TAIL_BYTES):
                self.logs.append(self.spooled)
                if len(self.logs) > 2:
                    os.unlink(f"log.{self.logs.pop(0)}")
            if data:
                with open(f"log.{self.logs[-1]}", "ab") as file:
                    file.write(data)
                self.spooled += len(data)

    def drain(self) -> None:
        """Read only what is in the pipe now, since a background process may write forever. Then write the tail."""
        limit = self.spooled + 2**20
        while self.spooled < limit and (data := self.read(0)):
            self.spool(data)
        if (dropped := self.spooled - HEAD_BYTES - len(self.tail)) > 0 and not self.is_named:
            self.tail = b"\n[... %d bytes were not kept ...]\n%s" % (dropped, self.tail)
        with suppress(OSError):
            os.write(self.output, self.tail)

    def write_exit_file(self, ending: str, code: int, *, background: bool) -> None:
        with open("exit.tmp", "w") as file:
            json.dump({"ending": ending, "code": code, "background": background}, file)
        os.rename("exit.tmp", "exit.json")
        if not background:
            os.close(self.output)
        fcntl.flock(self.folder, fcntl.LOCK_UN)

    def is_stop_requested(self) -> bool:
        return os.path.exists("stop") or not os.path.exists("started")

    def has_survivors(self) -> bool:
        """Whether a process has outlived the shell. This runs after every command, so it avoids the process table."""
        if not _ADOPTS_ORPHANS:
            self.read(0)  # the pipe closes with its last writer
            return bool(self.open_pipes) or send_signal(-self.shell.pid, 0)
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return False
        return True

    def processes(self) -> list[int]:
        """The job's live processes, parents first, so that a shell is signalled before it can run its next command."""
        parents = dict(parents_from_proc() if sys.platform == "linux" else parents_from_ps())
        ours = {pid for pid, parent in parents.items() if parent == os.getpid()}
        if not _ADOPTS_ORPHANS:  # an orphan can be recognised only by its session, or from an earlier scan
            ours |= {pid for pid in parents if pid in self.known_pids or session_of(pid) == self.shell.pid}
        self.known_pids = [pid for pid in ours if parents[pid] not in ours]
        for ancestor in self.known_pids:
            self.known_pids += [
                pid for pid, parent in parents.items() if parent == ancestor and pid not in self.known_pids
            ]
        return self.known_pids

    def processes_except_daemons(self) -> list[int]:
        return [pid for pid in self.processes() if session_of(pid) == self.shell.pid]


def terminate_all(processes: Callable[[], list[int]]) -> None:
    """Send the processes SIGTERM. Then send SIGKILL to those that remain, and to any that they have started since."""

    def signal_all(number: int) -> bool:
        return sum(send_signal(pid, number) for pid in processes()) > 0

    if signal_all(signal.SIGTERM) and stays_true(lambda: signal_all(0), _GRACE_SECONDS):
        stays_true(lambda: signal_all(signal.SIGKILL), _GRACE_SECONDS)


def stays_true(condition: Callable[[], bool], seconds: float) -> bool:
    """Whether the condition stays true for this long."""
    deadline = time.monotonic() + seconds
    while (holds := condition()) and time.monotonic() < deadline:
        time.sleep(0.002)
    return holds


def send_signal(pid: int, number: int) -> bool:
    """Send a signal, and return whether that succeeded."""
    try:
        os.kill(pid, number)
    except OSError:
        return False
    return True


def session_of(pid: int) -> int | None:
    with suppress(OSError):
        return os.getsid(pid)
    return None


def parents_from_proc() -> Iterator[tuple[int, int]]:
    """Each live process of the machine, with its parent."""
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, ValueError), open(f"/proc/{pid}/stat", "rb") as file:
            state, parent, *_ = file.read().rpartition(b")")[2].split()
            if state != b"Z":
                yield int(pid), int(parent)


def parents_from_ps() -> Iterator[tuple[int, int]]:
    """The same as `parents_from_proc`, for systems that have no /proc."""
    with subprocess.Popen(["/bin/ps", "-A", "-opid=", "-oppid=", "-ostat="], stdout=subprocess.PIPE) as ps:
        for pid, parent, state in map(bytes.split, ps.communicate()[0].splitlines()):
            if not state.startswith(b"Z") and int(pid) != ps.pid:
                yield int(pid), int(parent)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
