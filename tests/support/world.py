"""A test's workspace, state folder and model, and the `eca` command run against them in real processes."""

import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import psycopg
import pytest

from tests.support.model import Model
from tests.support.process import EcaProcess

KEY = "sk-test-0123456789abcdefghij"
PATIENCE = 240  # seconds until a wait counts as a hang; a busy machine can be five times slower
CHECK = "python3 -B -m unittest -q"
BUGGY = {
    "calc.py": "def double(x):\n    return x + 2\n",
    "test_calc.py": (
        "import unittest\nfrom calc import double\n\n"
        "class T(unittest.TestCase):\n    def test_it(self):\n        self.assertEqual(double(5), 10)\n"
    ),
}


@dataclass
class Ended:
    code: int
    data: bytes
    err: str

    @property
    def out(self):
        return self.data.decode()

    @property
    def events(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def result(self):
        assert self.events and self.events[-1]["type"] == "result", self.err
        return self.events[-1]

    @property
    def status(self):
        return self.result["status"]

    @property
    def path(self):
        """The stages that a workflow visited, with `!` after those that failed."""
        return " ".join(each["id"] + "!" * (each["status"] == "failed") for each in self.result["stages"])

    @property
    def warnings(self):
        return "\n".join(self.result["warnings"])


class Process:
    def __init__(self, world, arguments, folder, stdin, variables, fresh):
        self._world = world
        self.streams = Path(tempfile.mkdtemp(dir=world.root))
        files = {self.streams / "stdin": stdin, self.streams / "stdout": b"", self.streams / "stderr": b""}
        for path, data in files.items():
            path.write_bytes(data)
        with ExitStack() as opened:
            streams = [opened.enter_context(path.open("r+b")).fileno() for path in files]
            self._process = EcaProcess(arguments, folder, world.env | variables, streams, fresh=fresh)
        self.pid = self._process.pid

    def signal(self, number=signal.SIGKILL):
        self._process.send_signal(number)
        return self

    def wait(self):
        code = self._process.wait(PATIENCE)
        err = (self.streams / "stderr").read_text()
        assert "/eca/cli.py" not in err, err
        assert not self._world.model.complaints
        return Ended(code, (self.streams / "stdout").read_bytes(), err)


class World:
    def __init__(self, root, database_url=""):
        self.root = root.resolve()
        self.work, self.home, self.outside = (self.root / name for name in ("the work", "home", "outside"))
        self.work.mkdir(parents=True)
        self.outside.mkdir()
        self.model = Model()
        self.env = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self.root / "user"),
            "LANG": "C.UTF-8",
            "SSL_CERT_DIR": str(self.root / "certificates"),  # none, as loading the system's takes 0.1 s a command
            "ECA_HOME": str(self.home),
            "ECA_DATABASE_URL": database_url,
            "ECA_MODEL": "scripted",
            "ECA_BASE_URL": self.model.url,
            "ECA_API_KEY": KEY,
        }
        self._started = []

    def close(self):
        for process in self._started:
            process.signal()
        for job in self.home.glob("jobs/*/*"):
            (job / "stop").touch()
        self.model.close()

    def write(self, files):
        for name, content in files.items():
            path = self.work / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.work / name).read_text() if (self.work / name).exists() else None

    def sh(self, script, folder=None):
        names = {f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
        options = {"cwd": folder or self.work, "env": self.env | names, "text": True}
        return subprocess.run(["bash", "-ec", script], check=True, stdout=subprocess.PIPE, **options).stdout

    def sql(self, statement):
        url = self.env["ECA_DATABASE_URL"]
        with closing(psycopg.connect(url) if url else sqlite3.connect(self.home / "eca.db")) as database:
            cursor = database.execute(statement)
            rows = cursor.fetchall() if cursor.description else []
            database.commit()
            return rows

    def harness(self, text):
        (self.root / "custom.yaml").write_text(text)
        return f"--harness={self.root / 'custom.yaml'}"

    def workflow(self, *stages, **more):
        """Write a workflow file, and return the flag that names it."""
        (self.root / "flow.yaml").write_text(json.dumps({**more, "stages": stages}))
        return f"--workflow={self.root / 'flow.yaml'}"

    def start(self, *arguments, folder=None, stdin=b"", fresh=False, **variables):
        self._started.append(Process(self, arguments, folder or self.work, stdin, variables, fresh))
        return self._started[-1]

    def eca(self, *arguments, **options):
        return self.start(*arguments, **options).wait()

    def launch(self, script, *flags, task="Do the work.", thread="t", **options):
        self.model.play_by_task(script) if isinstance(script, dict) else self.model.play(*script)
        return self.start("run", task, "--thread", thread, "--json", *flags, **options)

    def run(self, script, *flags, **options):
        return self.launch(script, *flags, **options).wait()

    def go(self, verb="resume", *more, thread="t", **options):
        """Continue from another folder, as a user may."""
        return self.eca(verb, thread, *more, "--json", folder=self.outside, **options)

    def cut_power(self, process):
        """Kill a run together with its commands and their supervisors, which so report nothing."""
        doomed = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for each in doomed:
                with suppress(psutil.NoSuchProcess):
                    each.send_signal(number)
        process.wait()
        eventually(lambda: not any(is_running(each.pid) for each in doomed))

    def json(self, *arguments):
        ended = self.eca(*arguments, "--json", folder=self.outside)
        assert ended.code == 0, ended.err
        return json.loads(ended.out)

    def step(self, node, turn=1, thread="t"):
        """The number of the step at which a node ran for that time."""
        return [step["step"] for step in self.json("history", thread) if step["node"] == node][turn - 1]

    def nodes(self, thread="t"):
        return [step["node"] for step in self.json("history", thread)]


def needs(program):
    """A mark that skips a test where a program is missing, except in CI."""
    return pytest.mark.skipif(not shutil.which(program) and not os.environ.get("CI"), reason=f"needs {program}")


def tree(folder):
    """Everything in a folder: each file's mode and bytes, each link's target, and each folder."""

    def content(path):
        if path.is_symlink():
            return str(path.readlink())
        return None if path.is_dir() else (path.stat().st_mode, path.read_bytes())

    return {str(path.relative_to(folder)): content(path) for path in folder.rglob("*")}


def eventually(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as held:
        return held.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(int(pid))], capture_output=True, text=True).stdout
    return bool(state.strip()) and "Z" not in state
