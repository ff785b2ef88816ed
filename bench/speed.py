"""Compare eca's speed with other agents, on shell commands that print 2 KB, from one scripted endpoint. Linux only.

Name each other agent with the path of its program: --peer mini=PATH, --peer dcode=PATH, --peer pi=PATH.
"""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

import click
import psutil

from bench.endpoint import ECA, Request, Turn, serving
from bench.search import milliseconds
from eca.config.flags import Flags
from eca.core.home import Home
from eca.engine.args import RunArgs
from eca.engine.engine import Engine

_WIDE = 1_000_000  # a context window so large that nothing is compacted
_TASK = "Print the numbers."
_FINISH = "COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"  # how mini-swe-agent is told to stop

Launch = tuple[list[str], dict[str, str]]


def eca(url: str, home: Path, window: int = _WIDE) -> Launch:
    flags = ["--thread=t", "--yes", "--max-steps=9999", f"--context-window={window}"]
    return ["run", _TASK, *flags], {"ECA_BASE_URL": url, "ECA_MODEL": "scripted", "ECA_HOME": str(home / "eca")}


def mini(url: str, home: Path) -> Launch:
    quiet = {"MSWEA_CONFIGURED": "true", "MSWEA_COST_TRACKING": "ignore_errors", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    return ["-m", "openai/scripted", "-y", "-l", "0", "--exit-immediately", "-t", _TASK], quiet | {
        "OPENAI_API_BASE": url
    }


def dcode(url: str, home: Path) -> Launch:
    switches = {"OFFLINE": 1, "NO_UPDATE_CHECK": 1, "AUTO_UPDATE": 0, "PRICES_AUTO_UPDATE": 0, "PLUGIN_AUTO_UPDATE": 0}
    variables = {f"DEEPAGENTS_CODE_{name}": str(value) for name, value in (switches | {"OLLAMA_DISCOVERY": 0}).items()}
    variables |= {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "true", "OPENAI_BASE_URL": url}
    model = ["-M", "openai:scripted", "--model-params", json.dumps({"use_responses_api": False})]
    return [*model, "--profile-override", json.dumps({"max_input_tokens": _WIDE}), "-S", "all", "-n", _TASK], variables


def pi(url: str, home: Path) -> Launch:
    provider = {
        "baseUrl": url,
        "api": "openai-completions",
        "apiKey": "x",
        "models": [{"id": "m", "contextWindow": _WIDE}],
    }
    (folder := home / ".pi" / "agent").mkdir(parents=True, exist_ok=True)
    (folder / "models.json").write_text(json.dumps({"providers": {"local": provider}}))
    return ["--model", "local/m", "-p", _TASK], {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}


def script(steps: int) -> Callable[[Request], Turn]:
    left = iter(range(steps))

    def answer(request: Request) -> Turn:
        shell = next(
            (name for each in request.get("tools", ()) if (name := each["function"]["name"]) in ("bash", "execute")),
            None,
        )
        if shell and (step := next(left, None)) is not None:
            return shell, {"command": f"sh step.sh {step}"}
        return (shell, {"command": f"echo {_FINISH}"}) if shell and _FINISH in str(request["messages"][:2]) else "Done."

    return answer


def run(program: str, launch: Callable[[str, Path], Launch], steps: int, root: Path) -> dict[str, float]:
    home, work = (Path(tempfile.mkdtemp(dir=root)) for _ in range(2))
    (work / "step.sh").write_text('echo "$1"; head -c 1500 /dev/urandom | base64\n')
    subprocess.run(["git", "init", "--quiet"], cwd=work, check=True)
    with serving(script(steps)) as endpoint:
        arguments, variables = launch(endpoint.url, home)
        variables |= {
            "HOME": str(home),
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "OPENAI_API_KEY": "x",
            "DO_NOT_TRACK": "1",
        }
        began, peak = time.perf_counter(), 0
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        with psutil.Popen([program, *arguments], cwd=work, env=variables, **quiet) as process:
            while process.poll() is None:
                peak = max(peak, _memory(process))
                time.sleep(0.25)
        if len(endpoint.arrivals) <= steps:
            raise click.ClickException(f"{program} stopped after {len(endpoint.arrivals)} requests.")
        gaps = [later - sooner for sooner, later in pairwise(endpoint.arrivals[: steps + 1])]
        figures = {"launch": endpoint.arrivals[0] - began, "step": statistics.median(gaps[-20:]), "memory": peak}
        figures["stored"] = _size(home)
        if program == ECA:
            began = time.perf_counter()
            subprocess.run([ECA, "run", "Go on.", "--thread=t"], env=variables, check=True, **quiet)
            figures["resume"], figures["indexed"] = endpoint.arrivals[-1] - began, _size(home)
    return figures


def _size(folder: Path) -> int:
    return sum(each.stat().st_size for each in folder.rglob("*") if each.is_file())


def _memory(process: psutil.Popen) -> int:
    try:
        return sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
    except psutil.Error:
        return 0


def seconds_of(*command: str, **variables: str) -> float:
    once = partial(subprocess.run, command, env=os.environ | variables, input=b"", capture_output=True, check=True)
    return milliseconds(once, runs=5)[0] / 1000


def with_help(program: str, launch: Callable[[str, Path], Launch], root: Path) -> dict[str, float]:
    offline = launch("http://127.0.0.1:1/v1", root)[1] | {"HOME": str(root)}
    return run(program, launch, 300, root) | {"help": seconds_of(program, "--help", **offline)}


def medians(runs: dict[str, Callable[[], dict[str, float]]], rounds: int) -> dict[str, dict[str, float]]:
    """Return the median of each run's figures. The runs take turns, so that a busy machine slows them equally."""
    found = [{name: measure() for name, measure in runs.items()} for _ in range(rounds)]
    return {
        name: {key: statistics.median(each[name][key] for each in found) for key in found[0][name]} for name in runs
    }


def reading(root: Path) -> dict[str, float]:
    """Time `eca threads`, `eca history` and `eca show` with 1,000 threads stored."""
    with Engine(home := Home(root / "many", "")) as engine:
        for number in range(1000):
            with engine.session(
                f"t{number}", RunArgs(Flags(model="demo"), root / "empty"), lambda event: None
            ) as session:
                session.start("What is 6 times 7?")
    commands = (["threads"], ["history", "t500"], ["show", "t500"])
    return {words[0]: seconds_of(ECA, *words, ECA_HOME=str(home.path)) for words in commands}


@click.command(help=__doc__)
@click.option("--peer", "peers", multiple=True, metavar="NAME=PATH")
@click.option("--long", "is_long", is_flag=True, help="Also 3,000 steps with compaction, and 1,000 stored threads.")
@click.option("--rounds", default=3, show_default=True)
def main(peers: tuple[str, ...], is_long: bool, rounds: int) -> None:
    launches = {each.__name__: each for each in (eca, mini, dcode, pi)}
    print("| | Launch | A step | Stored | Peak memory | `--help` |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        (root := Path(scratch)).joinpath("empty").mkdir()
        programs = dict([("eca", ECA), *(each.split("=", 1) for each in peers)])
        for name, program in programs.items():
            run(program, launches[name], 1, root)  # warm up, so that each program has compiled its imports
        runs = {name: partial(with_help, program, launches[name], root) for name, program in programs.items()}
        for name, found in medians(runs, rounds).items():
            times = f"{found['launch']:.2f} s | {found['step'] * 1000:.0f} ms"
            sizes = f"{found['stored'] / 1e6:.1f} MB | {found['memory'] / 1e6:.0f} MB"
            print(f"| {name} | {times} | {sizes} | {found['help']:.2f} s |", flush=True)
            if name == "eca":
                print(f"After a follow-up task: {found['indexed'] / 1e6:.1f} MB", flush=True)
        if is_long:
            compacting = partial(eca, window=64_000)
            runs = {f"{steps} steps": partial(run, ECA, compacting, steps, root) for steps in (300, 3000)}
            for name, found in medians(runs, rounds).items():
                times = f"{found['step'] * 1000:.0f} ms a step, resumed in {found['resume']:.2f} s"
                print(f"{name}: {times}, {found['stored'] / 1e6:.1f} MB", flush=True)
            print(", ".join(f"{name} {seconds:.2f} s" for name, seconds in reading(root).items()))


if __name__ == "__main__":
    main()
