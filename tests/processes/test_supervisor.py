"""Which of a command's processes are ended, and when."""

import os
import signal
import sys
import threading
import time
from contextlib import closing, suppress

import pytest

from eca.processes import jobs as jobs_module
from eca.processes.jobs import Jobs
from tests.support.world import eventually, is_running, needs

pytestmark = [needs("setsid"), needs("timeout")]

SLEEPER = "sh -c 'echo $$ > pid; exec sleep 60'"
STARTED = "until [ -s pid ]; do sleep .01; done"
ORPHANED_DAEMON = f"(setsid {SLEEPER} > /dev/null 2>&1 &)"


class Shell:
    def __init__(self, folder):
        self.folder, self.jobs = folder, Jobs(folder / "jobs", os.environ)

    def run(self, script, seconds=60):
        return self.jobs.run("job", ["bash", "-c", script], self.folder, seconds, show=lambda text: None)

    @property
    def pid(self):
        return (self.folder / "pid").exists() and (self.folder / "pid").read_text()

    def stop(self, script):
        """Run a script, and stop it once its child has started."""
        threading.Thread(target=lambda: eventually(lambda: self.pid) or self.jobs.stop_all()).start()
        return self.run(script)

    def close(self):
        self.jobs.stop_all()
        self.jobs.close()
        if self.pid and is_running(self.pid):
            with suppress(ProcessLookupError):
                os.kill(int(self.pid), signal.SIGKILL)


@pytest.fixture
def shell(tmp_path):
    with closing(Shell(tmp_path)) as shell:
        yield shell


@pytest.fixture(params=["as here", "as on macOS"])
def either_system(request, tmp_path, monkeypatch):
    if request.param == "as on macOS":
        script = tmp_path / "supervisor.py"
        start = "import runpy, sys, ctypes, subprocess; sys.platform = 'darwin'"
        script.write_text(f"{start}; runpy.run_path({str(jobs_module._SUPERVISOR)!r}, run_name='__main__')")
        monkeypatch.setattr(jobs_module, "_SUPERVISOR", script)


def test_a_timeout_ends_a_child_in_another_group(shell):
    assert shell.run(f"timeout 30 {SLEEPER}; true", seconds=1).ending == "timeout"
    assert not is_running(shell.pid)


@pytest.mark.parametrize(
    "script",
    [
        f"timeout 30 {SLEEPER}",
        f"(set -m; {SLEEPER} &); sleep 60",
        f"setsid {SLEEPER} & wait",
        f"(trap '' TERM; exec setsid {SLEEPER}) & wait",
    ],
    ids=["another group", "an orphan in another group", "another session", "ignores TERM"],
)
def test_a_stop_ends_the_whole_tree_and_runs_nothing_more(shell, either_system, script):
    ended = shell.stop(f"{script}; echo next")
    assert (ended.ending, ended.background) == ("stopped", False)
    assert not is_running(shell.pid) and "next" not in ended.output


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt orphans")
class TestAnOrphanedDaemon:
    def test_ends_with_a_command_that_is_stopped(self, shell):
        shell.stop(f"{ORPHANED_DAEMON}; sleep 60")
        assert not is_running(shell.pid)

    def test_counts_as_background(self, shell):
        assert shell.run(f"{ORPHANED_DAEMON}; {STARTED}").background


@pytest.mark.parametrize(("start", "is_spared"), [("timeout 30", False), ("setsid", True)])
def test_only_a_daemon_outlives_the_task_and_it_delays_nothing(shell, either_system, start, is_spared):
    assert shell.run(f"{start} {SLEEPER} & {STARTED}").background
    began = time.monotonic()
    shell.jobs.stop_all()
    assert time.monotonic() - began < 3 and is_running(shell.pid) == is_spared


def test_a_command_that_leaves_nothing_is_not_in_the_background(shell, either_system):
    assert not shell.run("timeout 30 true | cat").background
