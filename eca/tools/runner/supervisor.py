"""The process that runs commands, in a session of its own so that it outlives eca.

It is started as a script with `python -IS`, and so may use the standard library only. eca sends it the descriptor of a
job's folder, already locked, and it forks a warden for that job. The folder holds:

    spec.json   what to run, from eca
    started     synced to disk before anything runs
    output      stdout and stderr; locked for as long as any process of the job lives
    exit.json   how it ended; the folder's lock is released once this is there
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
from contextlib import suppress

# Output past these is dropped from the middle, so that neither disk nor memory grows with it.
HEAD_BYTES = 4 * 2**20
TAIL_BYTES = 2**20
_GRACE_SECONDS = 1.0
_POLL_SECONDS = 0.05
_PR_SET_CHILD_SUBREAPER = 36


def serve(channel: socket.socket) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # nobody waits for the wardens
    while folders := socket.recv_fds(channel, 1, 1)[1]:
        if os.fork() == 0:
            try:
                channel.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                Warden(folders[0]).run()
            finally:
                os._exit(0)
        os.close(folders[0])


class Warden:
    """Runs one job, and stays for as long as anything that it left in the background."""

    def __init__(self, folder: int) -> None:
        if sys.platform == "linux":  # adopt the job's orphans: left to a container's init, dead ones would seem alive
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        os.fchdir(folder)
        self.folder = folder
        self.output = os.open("output", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        fcntl.flock(self.output, fcntl.LOCK_EX)
        self.pipe, self.inlet = os.pipe()
        self.open_pipes = [self.pipe]
        self.spooled = 0
        self.tail = b""

    def run(self) -> None:
        with open("spec.json") as file:
            spec = json.load(file)
        os.close(os.open("started", os.O_CREAT, 0o600))
        os.fsync(self.folder)
        try:
            self.shell = subprocess.Popen(
                spec["argv"],
                cwd=spec["cwd"],
                stdin=subprocess.DEVNULL,
                stdout=self.inlet,
                stderr=self.inlet,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            os.write(self.output, f"The command could not start: {error}\n".encode(errors="replace"))
            self.report("exited", 127, background=False)
            return
        os.close(self.inlet)
        ending = self.watch(time.monotonic() + spec["seconds"])
        if ending != "exited":
            self.end_group()
        self.drain()
        code = self.shell.wait()
        self.report(ending, code if code >= 0 else 128 - code, background=ending == "exited" and self.outlasts(0.02))
        # Keep reading, or a server would die of a broken pipe the next time that it logged a line.
        while self.group_lives() and not self.told_to_stop():
            self.read(_POLL_SECONDS)
        self.end_group()

    def watch(self, deadline: float) -> str:
        pause = 0.0005
        while self.shell.poll() is None:
            if self.told_to_stop():
                return "stopped"
            if time.monotonic() > deadline:
                return "timeout"
            self.spool(self.read(pause))
            pause = min(pause * 1.2, _POLL_SECONDS)
        return "exited"

    def read(self, seconds: float) -> bytes:
        if not select.select(self.open_pipes, [], [], seconds)[0]:
            return b""
        data = os.read(self.pipe, 2**16)
        if not data:
            self.open_pipes = []
        return data

    def spool(self, data: bytes) -> None:
        room = max(0, HEAD_BYTES - self.spooled)
        self.spooled += len(data)
        with suppress(OSError):  # a full disk loses output, and must not lose the command
            os.write(self.output, data[:room])
        if len(data) > room:
            self.tail = (self.tail + data[room:])[-TAIL_BYTES:]

    def drain(self) -> None:
        """Take what the pipe holds now. A background process may go on writing for ever."""
        enough = self.spooled + 2**20
        while self.spooled < enough and (data := self.read(0)):
            self.spool(data)
        if (dropped := self.spooled - HEAD_BYTES - len(self.tail)) > 0:
            self.tail = b"\n[... %d bytes were not kept ...]\n%s" % (dropped, self.tail)
        with suppress(OSError):
            os.write(self.output, self.tail)

    def report(self, ending: str, code: int, *, background: bool) -> None:
        with open("exit.tmp", "w") as file:
            json.dump({"ending": ending, "code": code, "background": background}, file)
        os.rename("exit.tmp", "exit.json")
        if not background:
            os.close(self.output)
        fcntl.flock(self.folder, fcntl.LOCK_UN)

    def told_to_stop(self) -> bool:
        return os.path.exists("stop") or not os.path.exists("started")

    def group_lives(self) -> bool:
        if self.shell.poll() is not None:
            with suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
        return self.signal_group(0)

    def end_group(self) -> None:
        if self.signal_group(signal.SIGTERM) and self.outlasts(_GRACE_SECONDS):
            self.signal_group(signal.SIGKILL)

    def outlasts(self, seconds: float) -> bool:
        """Whether any process of the job is still there after this long."""
        deadline = time.monotonic() + seconds
        while (lives := self.group_lives()) and time.monotonic() < deadline:
            time.sleep(0.002)
        return lives

    def signal_group(self, number: int) -> bool:
        try:
            os.killpg(self.shell.pid, number)
        except OSError:
            return False
        return True


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
