"""Kill workers in the middle of batches and workflows, and compare each thread with an undisturbed run of it.

Needs PostgreSQL. Each killed worker is replaced by one with an empty disk.
"""

import io
import json
import os
import random
import re
import signal
import tempfile
import time
from collections import Counter
from contextlib import closing, redirect_stdout
from pathlib import Path
from typing import Any

import click

from eca.core.files import digest
from eca.core.home import Home
from eca.engine.engine import Engine
from eca.engine.views.threads import Details
from tests.support.model import DONE, Turn, bash, task_of
from tests.support.postgres import Postgres
from tests.support.team import Team

_WORKERS = 3
_THREADS = ("batch1", "flow1", "batch2", "flow2")


def logged(name: str, ledger: Path) -> str:
    """A command that logs each of its runs. Running it twice leaves the same files."""
    return f"echo {name} >> {ledger}; sleep 0.3; echo done > {name}"


def submit(team: Team) -> None:
    ledger = team.root / "ledger"

    def reply(request: dict[str, Any]) -> Turn:
        name, last = re.findall(r"make_(\w+)", task_of(request))[0], str(request["messages"][-1]["content"])
        has_result = any(each["role"] == "tool" for each in request["messages"])
        is_due = not has_result or last.startswith("[Outcome unknown")  # and not a check whose outcome is unknown
        return bash(logged(name, ledger)) if is_due else DONE

    for name in _THREADS:
        items, check = [f"make_{name}_{number}" for number in range(3)], 'test -s "${ECA_ITEM#make_}"'
        if name.startswith("batch"):
            team.write({"../items": "\n".join(items)})
            flags = ["--each", team.root / "items", "--verify", check, "--jobs=2"]
        else:
            flags = [
                team.workflow(
                    {"id": "first", "run": logged(f"{name}_first", ledger)},
                    {"id": "work", "task": f"make_{name}_work", "verify": f"test -s {name}_work"},
                    {"id": "gate", "approve": "Go on?"},
                    {"id": "list", "run": f"printf '%s\\n' {' '.join(items)}"},
                    {"id": "all", "task": "{{item}}", "each": "list", "verify": check},
                    {"id": "last", "verify": f"test -s {name}_first -a -s {name}_2"},
                )
            ]
        team.submit({"": [reply]}, *flags, "--yes", "--proof=off", thread=name)


def lost_an_item(shown: Details, engine: Engine) -> bool:
    below = (each for each in engine.threads() if each.id.startswith(f"{shown.id}."))
    return shown.status == "failed" and any(each.status == "error" for each in below)


def trial(team: Team, url: str, chance: random.Random | None) -> tuple[dict[str, Any], Counter[str]]:
    """Run the threads to their ends. Returns what kills must not change, and counts of what happened."""
    submit(team)
    workers, counts, gates = [team.worker() for _ in range(_WORKERS)], Counter[str](), Counter[str]()
    with Engine(Home(team.home, url)) as engine:
        while unfinished := [each for each in map(engine.show, _THREADS) if each.next or lost_an_item(each, engine)]:
            time.sleep(chance.uniform(0, 4) if chance else 0.3)
            for shown in unfinished:
                if (waiting := shown.waiting) and shown.status == "waiting":
                    answer = ["approve"] if waiting.gate else ["answer", "retry"]
                    if team.go(*answer, "--at", waiting.step, thread=waiting.thread or shown.id).code == 0:
                        gates[shown.id] += bool(waiting.gate)
                elif shown.status in ("error", "failed"):  # it or an item has lost too many workers in a row
                    flags = ["--retry"] if shown.status == "failed" else []
                    counts["resumed after an error"] += team.go("resume", *flags, thread=shown.id).code == 0
            folders = [each.workspace for each in engine.threads() if each.status == "running"]
            busy = [each for each in workers if any(f"/machine{each.machine}-work/" in name for name in folders)]
            if chance and busy:
                os.killpg((lost := chance.choice(busy)).pid, signal.SIGKILL)
                workers[workers.index(lost)] = team.worker()
                counts["kills"] += 1
        outcomes = {name: (engine.show(name).status.value, digest(engine.diff(name).patch)) for name in _THREADS}
    records = [json.loads(data) for (data,) in team.sql("SELECT data FROM record")]
    unknown = [each["command"] for each in records if each.get("ending") == "unknown"]
    counts["unknown outcomes"] = len(unknown)
    runs = Counter(team.read("../ledger").split())
    return {
        **outcomes,
        "gates approved": gates,
        "commands": sorted(runs),
        "run again though the outcome was known": [
            name for name, times in runs.items() if times > 1 + sum(f"echo {name} " in each for each in unknown)
        ],
        "replays": [team.eca("replay", name).code for name in _THREADS],
    }, counts


@click.command(help=__doc__)
@click.option("--kills", "wanted", default=300, show_default=True)
@click.option("--seed", default=1, show_default=True)
def main(wanted: int, seed: int) -> None:
    with closing(Postgres()) as postgres:

        def run(chance: random.Random | None) -> tuple[dict[str, Any], Counter[str]]:
            scratch, url = tempfile.TemporaryDirectory(ignore_cleanup_errors=True), postgres.create()
            with scratch, redirect_stdout(io.StringIO()), closing(Team(Path(scratch.name), url)) as team:
                return trial(team, url, chance)

        calm, total, trials, failed = run(None)[0], Counter[str](), 0, 0
        assert {calm[name][0] for name in _THREADS} == {"verified"}, calm
        while total["kills"] < wanted:
            torn, counts = run(random.Random(seed + trials))
            if differences := {key: (calm[key], torn[key]) for key in calm if calm[key] != torn[key]}:
                print(f"Seed {seed + trials} differs: {differences}", flush=True)
            total, trials, failed = total + counts, trials + 1, failed + bool(differences)
    print(f"{dict(total)} in {trials} trials of {len(_THREADS)} threads, of which {failed} differ.")
    raise SystemExit(bool(failed))


if __name__ == "__main__":
    main()
