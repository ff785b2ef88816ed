"""Measure how soon the prompt accepts typing, and how soon the cockpit shows a long thread and a large batch.

Needs Chromium.
"""

import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click
import pexpect
from playwright.sync_api import sync_playwright

from bench.endpoint import ECA, Request, Turn, serving, shell_steps

_ROUNDS = 9


def prompt_seconds(folder: Path, environment: dict[str, str]) -> float:
    """Measure the time from launching eca until a key typed at the prompt is drawn."""
    started = time.perf_counter()
    with pexpect.spawn(ECA, cwd=folder, env=environment | {"TERM": "xterm"}, encoding="utf-8") as terminal:
        terminal.delaybeforesend = None
        terminal.expect_exact("/help")
        terminal.send("§")
        terminal.expect_exact("§")
        return time.perf_counter() - started


def cockpit_seconds(folder: Path, environment: dict[str, str], address: str, selector: str) -> list[float]:
    """Measure the time from opening the address until `selector` and the graph are painted, in a new context."""
    with (
        subprocess.Popen([ECA, "serve", "--port=0"], cwd=folder, env=environment, stdout=subprocess.PIPE) as server,
        sync_playwright() as playwright,
    ):
        try:
            link = server.stdout.readline().decode().split()[-1]
            browser, seconds = playwright.chromium.launch(executable_path=shutil.which("chromium")), []
            browser.new_page().goto(link)
            for _ in range(_ROUNDS):
                page = browser.new_page()
                page.goto(f"{link}#thread/{address}", wait_until="commit")
                page.wait_for_function(
                    "(all) => all.every((each) => document.querySelector(each))", arg=[selector, ".node"]
                )
                painted = "() => new Promise((done) => requestAnimationFrame(() => done(performance.now())))"
                seconds.append(page.evaluate(painted) / 1000)
                page.close()
            return seconds
        finally:
            server.terminate()


def item_turn(request: Request) -> Turn:
    """Write the item's file, and then answer."""
    if request["messages"][-1]["role"] == "tool":
        return "Done."
    name = re.findall(r"Make (file\d+)", str(request["messages"]))[-1]
    return "write", {"path": name, "content": "x\n"}


def run_once(root: Path, thread: str, script: Callable[[Request], Turn], *arguments: str) -> dict[str, str]:
    """Run a thread in a folder of its own, or finish an earlier run of it. Returns the environment of the run."""
    (folder := root / thread).mkdir(parents=True, exist_ok=True)
    with serving(script) as endpoint:
        environment = endpoint.environment(root / "home")
        command = [ECA, "run", *arguments, f"--thread={thread}", "--once", "--yes", f"--base-url={endpoint.url}"]
        ended = subprocess.run(command, cwd=folder, env=environment, input="", capture_output=True, text=True)
    if ended.returncode:
        raise click.ClickException(ended.stderr[-2000:])
    return environment


@click.command(help=__doc__)
@click.option("--steps", default=1000, show_default=True, help="Model requests in the thread.")
@click.option("--items", default=1000, show_default=True, help="Items in the batch.")
@click.option("--keep", type=Path, help="Keep the threads in this folder, and use those that it already has.")
def main(steps: int, items: int, keep: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = (keep or Path(scratch)).resolve()
        limits = f"--max-steps={2 * steps}", "--context-window=64000"
        run_once(root, "long", shell_steps(steps), "Print numbers", *limits)
        (root / "items").write_text("".join(f"file{n}\n" for n in range(items)))
        environment = run_once(root, "batch", item_turn, "Make {{item}}", f"--each={root / 'items'}")
        folder, load = root / "long", os.getloadavg()[0]
        figures = {
            "The prompt takes typing": [prompt_seconds(folder, environment) for _ in range(_ROUNDS)],
            f"The cockpit shows a thread of {steps:,} commands": cockpit_seconds(
                folder, environment, "long", ".outcome"
            ),
            f"The cockpit shows a batch of {items:,} items": cockpit_seconds(
                folder, environment, "batch/children", ".children li"
            ),
        }
    for name, seconds in figures.items():
        print(f"| {name} | {statistics.median(seconds):.2f} s | {max(seconds):.2f} s |")
    print(f"Load average: {load:.1f} before and {os.getloadavg()[0]:.1f} after, on {os.cpu_count()} cores.")


if __name__ == "__main__":
    main()
