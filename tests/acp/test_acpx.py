"""`eca acp` with acpx, a real client. `set-up` installs it."""

import json
import os
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support.model import DONE, bash, call, say, submit
from tests.support.world import BUGGY, CHECK, PATIENCE, eventually, is_running

ROOT = Path(__file__).parents[2]
CACHE = ROOT / ".cache"
SLOW = "echo $$ >> ../pids; until [ -e ../go ]; do sleep 0.05; done; echo ended"
pytestmark = pytest.mark.skipif(
    not (CACHE / "acpx" / "ready").exists() and not os.environ.get("CI"), reason="needs set-up"
)


class Acpx:
    """acpx keeps each session's agent in a background process, so `close` must end that too."""

    def __init__(self, world):
        self._world = world
        self._env = world.env | {"PATH": f"{world.env['PATH']}:{CACHE / 'runners' / 'bin'}", "PYTHONPATH": str(ROOT)}

    def start(self, *arguments):
        agent = shlex.join([sys.executable, "-m", "eca", "acp"])
        program = [CACHE / "runners" / "bin" / "node", CACHE / "acpx" / "node_modules" / ".bin" / "acpx"]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        command = [*program, "--agent", agent, *arguments]
        return subprocess.Popen(command, cwd=self._world.work, env=self._env, text=True, **streams)

    def run(self, *arguments):
        printed = (process := self.start(*arguments)).communicate(timeout=PATIENCE)[0]
        assert process.returncode == 0, printed
        return printed

    def processes(self):
        """Those that this test has started, directly or not. Only they have its state folder in their environment."""
        found = psutil.process_iter(["environ", "cmdline"])
        return [each for each in found if (each.info["environ"] or {}).get("ECA_HOME") == str(self._world.home)]

    def kill_agent(self):
        (agent,) = (each for each in self.processes() if each.info["cmdline"][1:4] == ["-m", "eca", "acp"])
        agent.kill()

    def close(self):
        for each in self.processes():
            with suppress(psutil.NoSuchProcess):
                each.kill()


@pytest.fixture
def acpx(world):
    yield (client := Acpx(world))
    client.close()


def test_a_bug_is_fixed_with_an_approved_check(world, acpx):
    world.write(BUGGY)
    fix = call("edit", path="calc.py", old_string="x + 2", new_string="x * 2")
    world.model.play(call("read", path="calc.py"), say("It adds.") + fix, submit(command_to_verify=CHECK))
    messages = list(map(json.loads, acpx.run("--approve-all", "--format", "json", "exec", "Fix double.").splitlines()))
    updates = [each["params"]["update"] for each in messages if each.get("method") == "session/update"]
    text = "".join(each["content"]["text"] for each in updates if each["sessionUpdate"] == "agent_message_chunk")
    assert "**verified**" in text and "Proved" in text
    assert any(each.get("method") == "session/request_permission" for each in messages)
    assert "x * 2" in json.dumps([each["content"] for each in updates if "locations" in each and "content" in each])
    assert messages[-1]["result"] == {"stopReason": "end_turn"}


def test_a_denied_command_does_not_run(world, acpx):
    world.model.play(bash("touch made"), say("I may not."))
    assert "I may not." in acpx.start("--deny-all", "exec", "Touch it.").communicate(timeout=PATIENCE)[0]
    assert world.read("made") is None


def test_a_session_keeps_its_mode_and_is_cancelled_and_redirected(world, acpx):
    world.model.play(bash("touch made"), DONE)
    acpx.run("sessions", "new")
    acpx.run("set-mode", "chat")
    acpx.run("--approve-all", "prompt", "Touch it.")
    assert world.read("made") is None

    world.model.play(bash(SLOW), say("Redirected."))
    acpx.run("set-mode", "code")
    running = acpx.start("--approve-all", "prompt", "Run it.")
    eventually(lambda: world.read("../pids"))
    acpx.run("cancel")
    assert "cancelled" in running.communicate(timeout=PATIENCE)[0]
    assert not is_running(world.read("../pids"))
    assert "Redirected." in acpx.run("prompt", "Do something else.")
    assert all(text in world.model.prompt for text in ("Touch it.", "Run it.", "Do something else."))


def test_ctrl_c_stops_the_command_and_leaves_a_thread_to_resume(world, acpx):
    world.model.play(bash(SLOW), DONE)
    running = acpx.start("--approve-all", "exec", "Run it.")
    eventually(lambda: world.read("../pids"))
    running.send_signal(signal.SIGINT)
    running.communicate(timeout=PATIENCE)
    assert not is_running(world.read("../pids"))
    assert [each["status"] for each in world.json("threads")] == ["interrupted"]


def test_after_a_kill_the_same_prompt_continues_the_task(world, acpx):
    world.model.play(bash(SLOW), say("It has ended."))
    acpx.run("sessions", "new")
    running = acpx.start("--approve-all", "prompt", "Run it.")
    eventually(lambda: world.read("../pids"))
    acpx.kill_agent()
    running.communicate(timeout=PATIENCE)
    world.write({"../go": ""})
    assert "It has ended." in acpx.run("--approve-all", "prompt", "Run it.")
    assert len(world.read("../pids").split()) == 1 and "ended" in world.model.results[0]
    assert len(world.json("threads")) == 1
