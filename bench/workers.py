"""Run many threads on three workers, while killing and freezing workers and restarting the database once.

Needs PostgreSQL.
"""

import itertools
import os
import random
import re
import signal
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

import click

from bench.endpoint import ECA, Request, Turn, serving
from eca.config.flags import Flags
from eca.core.database import Disconnected
from eca.core.home import Home
from eca.core.records import Result
from eca.engine.args import RunArgs
from eca.engine.engine import Engine
from eca.engine.repository import Repository
from tests.support.postgres import Postgres

_ROUNDS = 3  # in each thread; a round is one write and one command


@dataclass
class Fleet:
    root: Path
    environment: dict[str, str]
    concurrency: int
    workers: list[subprocess.Popen[bytes]] = field(default_factory=list)
    _disks: "itertools.count[int]" = field(default_factory=itertools.count)

    def add(self) -> None:
        """Start a worker with an empty ECA_HOME, as if on a new machine."""
        environment = self.environment | {"ECA_HOME": str(self.root / f"machine{next(self._disks)}")}
        with (self.root / "log").open("a") as log:
            command = [ECA, "worker", f"--concurrency={self.concurrency}"]
            self.workers.append(subprocess.Popen(command, env=environment, stderr=log, start_new_session=True))

    def close(self) -> None:
        for worker in self.workers:
            with suppress(ProcessLookupError):
                os.killpg(worker.pid, signal.SIGKILL)


def script(ledger: Path, request: Request) -> Turn:
    name = re.findall(r"Task (\w+)", request["messages"][1]["content"])[-1]
    turn = sum(each["role"] == "tool" for each in request["messages"])
    if turn >= 2 * _ROUNDS:
        return "Done."
    if turn % 2:
        return "bash", {
            "command": f"echo {name}.{turn} >> {ledger}; seq -f '{name} {turn} line %g ........' 80; sleep 0.2"
        }
    return "write", {"path": f"{turn}.txt", "content": name}


def disturb(
    engine: Engine, fleet: Fleet, postgres: Postgres, threads: int, seed: int
) -> tuple[Counter[str], list[float]]:
    """Kill and freeze workers, and restart the database, until all threads have finished.

    Returns the count of each kind of disturbance, and the seconds that each affected thread took to make progress
    again.
    """
    plan = [(0.1, "kill"), (0.25, "freeze"), (0.4, "kill"), (0.55, "restart"), (0.7, "freeze"), (0.8, "kill")]
    chance, done, waits = random.Random(seed), Counter[str](), []
    orphans: dict[str, tuple[float, str]] = {}
    frozen: dict[int, float] = {}
    while True:
        time.sleep(1)
        with suppress(Disconnected):
            listings = {each.id: each for each in engine.threads()}
            for name, (at, workspace) in list(orphans.items()):
                if listings[name].workspace != workspace or listings[name].status == "verified":
                    waits.append(time.monotonic() - at)
                    del orphans[name]
            if not (left := sum(each.status in ("queued", "running") for each in listings.values())):
                return done, waits
            for process in [each for each, until in frozen.items() if time.monotonic() > until]:
                os.killpg(process, signal.SIGCONT)
                del frozen[process]
            if plan and 1 - left / threads >= plan[0][0]:
                done[failure := plan.pop(0)[1]] += 1
                if failure == "restart":
                    postgres.stop()
                    time.sleep(5)
                    postgres.start()
                    continue
                disk, worker = chance.choice(
                    [each for each in enumerate(fleet.workers) if each[1].poll() is None and each[1].pid not in frozen]
                )
                os.killpg(worker.pid, signal.SIGKILL if failure == "kill" else signal.SIGSTOP)
                fleet.add() if failure == "kill" else frozen.update({worker.pid: time.monotonic() + 45})
                for each in engine.threads():
                    if f"/machine{disk}-work/" in each.workspace and each.status in ("queued", "running"):
                        orphans[each.id] = time.monotonic(), each.workspace


@click.command(help=__doc__)
@click.option("--threads", default=200, show_default=True)
@click.option("--concurrency", default=3, show_default=True, help="Of each worker.")
@click.option("--seed", default=1, show_default=True)
def main(threads: int, concurrency: int, seed: int) -> None:
    with tempfile.TemporaryDirectory() as scratch, closing(Postgres()) as postgres:
        root, url = Path(scratch), postgres.create()
        subprocess.run(["git", "init", "--quiet", root / "repository"], check=True)
        with (
            serving(lambda request: script(root / "ledger", request)) as endpoint,
            Engine(Home(root / "client", url)) as engine,
        ):
            empty, names = engine.store.database.size(), [f"t{number}" for number in range(threads)]
            for name in names:
                given = RunArgs(Flags(yes=True, verify=f"test $(cat *.txt) = {name * _ROUNDS}"))
                with engine.session(name, given, lambda event: None) as session:
                    session.start(f"Task {name}", source=Repository.of(str(root / "repository"), None))
            with closing(Fleet(root, endpoint.environment(root) | {"ECA_DATABASE_URL": url}, concurrency)) as fleet:
                began = time.monotonic()
                for _ in range(3):
                    fleet.add()
                done, waits = disturb(engine, fleet, postgres, threads, seed)
                seconds = time.monotonic() - began

            statuses, runs = (
                Counter(each.status.value for each in engine.threads()),
                Counter((root / "ledger").read_text().split()),
            )
            branches = [engine.store.branch(engine.store.steps.head(name).state) for name in names]
            results = [list(branch.latest(Result)) for branch in branches]
            requests = sum(engine.show(name).model_requests for name in names)
            figures = {
                "Disturbances": dict(done),
                "Outcomes": dict(statuses),
                "Threads with a step lost, or that do not replay": sum(
                    len(found) < 2 * _ROUNDS or bool(engine.replay(name, None, None, lambda *_: None).path)
                    for name, found in zip(names, results, strict=True)
                ),
                "Commands run twice": f"{sum(times > 1 for times in runs.values())} of {len(runs)}",
                "Commands reported as of unknown outcome": sum(
                    each.ending == "unknown" for found in results for each in found
                ),
                "Takeovers": f"{len(waits)}: median {statistics.median(waits):.0f} s, longest {max(waits):.0f} s",
                "Throughput": f"{requests / seconds:.1f} model steps a second, over {seconds:.0f} s",
                "Database bytes a model step": f"{(engine.store.database.size() - empty) / requests:,.0f}",
            }
    for name, figure in figures.items():
        print(f"| {name} | {figure} |")


if __name__ == "__main__":
    main()
