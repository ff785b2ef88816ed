"""Measure how soon the prompt accepts typing, and how soon the cockpit shows a long thread. Needs Chromium."""

import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import click
import pexpect
from playwright.sync_api import sync_playwright

from bench.endpoint import ECA, serving, shell_steps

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


def cockpit_seconds(folder: Path, environment: dict[str, str], thread: str) -> list[float]:
    """Measure the time from opening the URL until the thread is painted, in a new browser context each round."""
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
                page.goto(f"{link}#thread/{thread}", wait_until="commit")
                page.wait_for_function("() => document.querySelector('.outcome')")
                painted = "() => new Promise((done) => requestAnimationFrame(() => done(performance.now())))"
                seconds.append(page.evaluate(painted) / 1000)
                page.close()
            return seconds
        finally:
            server.terminate()


@click.command(help=__doc__)
@click.option("--steps", default=1000, show_default=True, help="Model requests in the thread.")
def main(steps: int) -> None:
    with tempfile.TemporaryDirectory() as scratch, serving(shell_steps(steps)) as endpoint:
        (folder := Path(scratch, "work")).mkdir()
        environment = endpoint.environment(Path(scratch, "home"))
        run = [
            ECA,
            "run",
            "Print numbers",
            "--thread=long",
            "--yes",
            f"--max-steps={2 * steps}",
            "--context-window=64000",
        ]
        subprocess.run(run, cwd=folder, env=environment, input=b"", capture_output=True, check=True)
        figures = {
            "The prompt takes typing": [prompt_seconds(folder, environment) for _ in range(_ROUNDS)],
            f"The cockpit shows a thread of {steps:,} commands": cockpit_seconds(folder, environment, "long"),
        }
    for name, seconds in figures.items():
        print(f"| {name} | {statistics.median(seconds):.2f} s | {max(seconds):.2f} s |")


if __name__ == "__main__":
    main()
