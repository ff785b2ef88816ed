"""The walkthrough of `eca demo`, which fixes a small buggy project with a scripted stand-in for the model.

Each part of it runs the real `eca` command in its own process.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from eca.core.errors import EcaError
from eca.core.text import count
from eca.frontends.demo import endpoint
from eca.frontends.terminal.pieces import console, line

_TASK = "The tests fail. Fix the code."
_CHECK = "python3 -B -m unittest -q"


def run_demo() -> None:
    """Run the demo, and explain each part as it happens."""
    with tempfile.TemporaryDirectory(prefix="eca-demo-") as folder, endpoint.serving() as model:
        project = _DemoProject(Path(folder), model.url)
        _narrate("The model in this demo is a scripted stand-in. The graph, tools, checkpoints and the kill are real.")

        _narrate("1. In Plan mode nothing changes until you approve. With no terminal to ask at, the thread waits.")
        project.run("run", _TASK, "--thread=demo", "--mode=plan", "--verify", _CHECK, "--allow=python3", expect=3)

        _narrate("2. Approve. The model will claim success too early, and eca's own run of the check will catch it.")
        killed = project.kill_in_command("approve", "demo", log="runs")
        _narrate(f"3. kill -9 {killed}, in the middle of that command. The command keeps running under its supervisor.")
        project.run("threads")
        _narrate("4. Resume. eca collects the command's result and continues from that step.")
        project.run("resume", "demo")

        _narrate("5. A workflow is your own process as a graph. This one is killed in its stage `build`.")
        project.run("workflow", "check", "release.yaml")
        killed = project.kill_in_command("run", "1.1", "--thread=release", "--workflow=release.yaml", log="builds")
        _narrate(f"6. kill -9 {killed}. The workflow resumes inside that stage, and then waits at its gate.")
        project.run("resume", "release", expect=3)
        project.run("approve", "release")

        runs, turns = [count(project.runs(log), "time") for log in ("runs", "builds")], model.requested_turns
        _narrate(
            f"The commands that were running during the kills ran {' and '.join(runs)}. "
            f"Of {len(turns)} model requests, {len(turns) - len(set(turns))} were repeats.\n"
            'For your own model, set ECA_MODEL, ECA_BASE_URL and ECA_API_KEY, then: eca run "TASK"'
        )


class _DemoProject:
    """The demo's temporary workspace and environment, in which it runs `eca` commands."""

    def __init__(self, folder: Path, url: str) -> None:
        self._folder = folder
        self._workspace = folder / "basket"
        self._workspace.mkdir()
        for source in Path(__file__).with_name("project").glob("*.txt"):
            (self._workspace / source.stem).write_bytes(source.read_bytes())
        # Leave out the user's own settings and key.
        self._environment = {
            name: value for name, value in os.environ.items() if not name.startswith(("ECA_", "OPENAI_"))
        }
        self._environment |= {
            "ECA_HOME": str(folder / "state"),
            "ECA_MODEL": endpoint.NAME,
            "ECA_BASE_URL": url,
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
            "no_proxy": "127.0.0.1",
        }

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        console().print(line((f"$ eca {shlex.join(arguments)}", "bold")))
        return subprocess.Popen(
            [sys.executable, "-m", "eca", *arguments],
            cwd=self._workspace,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
        )

    def kill_in_command(self, *arguments: str, log: str) -> int:
        """Run eca, and kill it once a command has written to the file `log`. Returns the process's id."""
        process = self.start(*arguments)
        while not (self._folder / log).exists() and process.poll() is None:
            time.sleep(0.05)
        time.sleep(0.5)
        process.kill()
        process.wait()
        console().show_cursor()
        return process.pid

    def runs(self, log: str) -> int:
        return len((self._folder / log).read_text().split())

    def run(self, *arguments: str, expect: int = 0) -> None:
        if (code := self.start(*arguments).wait()) != expect:
            raise EcaError(f"`eca {arguments[0]}` exited with {code}, not {expect}. `eca doctor` may show why.")


def _narrate(text: str) -> None:
    console().print(line((f"\n{text}", "bold cyan")))
