"""Workflows: what a `run` stage adds to its command, and what random kills change. The model is scripted."""

import json
import random
import signal
import statistics
import subprocess
import time
from collections import Counter
from itertools import pairwise
from typing import Any

import click

from bench.children import project
from tests.support.model import DONE, Turn, bash, submit, task_of
from tests.support.world import World, tree

FILES = {f"package{number % 10}/module{number}.py": f"VALUE = {number}\n" for number in range(100)}
Stage = dict[str, Any]


def random_stages(chance: random.Random, ledger: str) -> list[Stage]:
    """Build a workflow of every kind of stage. Each command logs its run, and some fail on their first runs."""
    stages: list[Stage] = []
    kinds = ["run", "verify", "approve", "approve", "task", "review", "each"]
    for kind in chance.sample(kinds, len(kinds)) + chance.choices(kinds, k=chance.randint(0, 2)):
        name = f"{kind}{len(stages)}"
        logs = f"echo {name} >> {ledger}; sleep 0.05"
        fails_at_first = f"[ $(grep -cx {name} {ledger}) -gt {chance.randint(0, 1)} ]"
        if kind == "each":
            stages.append({"id": f"list_{name}", "run": f"{logs}; seq -f '{name}_%g' 3", "max_visits": 4})
        stage: Stage = {
            "run": {"run": f"{logs}; echo {name} >> log; {fails_at_first}"},
            "verify": {"verify": f"{logs}; {fails_at_first}"},
            "approve": {"approve": name},
            "task": {"task": f"Work on {name}.", "verify": f"test -s {name}", "proof": "off"},
            "review": {"review": f"Judge {name}."},
            "each": {
                "task": "Work on {{item}}.",
                "each": f"list_{name}",
                "verify": 'test -s "$ECA_ITEM"',
                "proof": "off",
            },
        }[kind]
        target = chance.choice([each["id"] for each in stages[-2:]] or [name])
        stages.append({"id": name, **stage, "on_fail": target, "max_visits": 4})
    return stages


def trial(world: World, seed: int, kill_within: float | None) -> tuple[dict[str, Any], int]:
    """Run one random workflow to its end. Returns what kills must not change, and their number."""
    chance, killer, kills = random.Random(seed), random.Random(-seed), 0
    stages, ledger = random_stages(chance, str(world.root / "ledger")), world.root / "ledger"
    refusals = {stage["id"]: chance.randint(0, 1) for stage in stages}

    def visits(name: str) -> int:
        return sum(
            json.loads(data)["stage"] == name for (data,) in world.sql("SELECT data FROM record WHERE kind = 'visit'")
        )

    def reply(request: dict[str, Any]) -> Turn:
        task = task_of(request)
        if "Judge " in task:
            name = task.partition("Judge ")[2].partition(".")[0]
            return submit(blocked_reason="No.") if visits(name) < refusals[name] else submit()
        name = task.partition("Work on ")[2].partition(".")[0]
        is_done = request["messages"][-1]["role"] == "tool"
        return DONE if is_done else bash(f"echo {name} >> {ledger}; sleep 0.05; echo more >> {name}")

    world.model.play_by_task({"": [reply]})
    start = ("run", "Go", "--thread=t", "--once", "--yes", world.workflow(*stages))
    command, span, answers = start, kill_within, dict[int, tuple[str, str]]()
    while True:
        process = world.start(*command, "--json")
        if span:
            time.sleep(killer.uniform(0, span))
            process.signal()
            span *= 1.01  # so that a slow machine still gets to the end
        ended = process.wait()
        if ended.code == -signal.SIGKILL:
            kills += 1
            command = killer.choice([start, command])  # a script may send the same answer again
        elif ended.code == 3:
            gate, step = ended.result["waiting"]["gate"], ended.result["waiting"]["step"]
            _, verb = answers.setdefault(step, (gate, "reject" if visits(gate) < refusals[gate] else "approve"))
            command = (verb, "t", f"--at={step}")
        elif ended.code == 2 and command != start:  # that answer was stored before the kill
            command = start
        else:
            break
    result = ended.result
    passed_gates = [
        each["id"] for each in result["stages"] if each["id"].startswith("approve") and each["status"] == "passed"
    ]
    return {
        "outcome": (result["status"], result["changed_files"]),
        "stages": ended.path,
        "files": {name: held for name, held in tree(world.work).items() if not name.startswith(".git")},
        "commands": sorted(ledger.read_text().split()),
        "replies": world.sql("SELECT count(*) FROM record WHERE kind = 'reply'"),
        "gates passed as approved": passed_gates == [gate for gate, verb in answers.values() if verb == "approve"],
        "replay": world.eca("replay", "t").code,
    }, kills


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.option("--visits", default=1000, show_default=True)
def overhead(visits: int) -> None:
    """Time a `run` stage that loops in a project of 100 files, against its command alone."""
    for title, change in {"changes nothing": "", "changes a file": "echo $RANDOM$RANDOM > counter; "}.items():
        with project(FILES) as world:
            command = f"{change}echo $EPOCHREALTIME >> ../times"
            world.run(
                [], world.workflow({"id": "loop", "run": command, "next": "loop", "max_visits": visits}), fresh=True
            )
            times = [float(each) for each in (world.root / "times").read_text().split()]
            assert len(times) == visits
            began = time.perf_counter()
            for _ in range(100):
                subprocess.run(["bash", "-c", command], cwd=world.work, check=True)
            alone = (time.perf_counter() - began) / 100
        added = [1000 * (later - earlier - alone) for earlier, later in pairwise(times)]
        first, last = statistics.median(added[:100]), statistics.median(added[-100:])
        print(f"A command that {title}: {first:.1f} ms added in the first 100 visits, {last:.1f} ms in the last 100")


@main.command()
@click.option("--kills", "wanted", default=1000, show_default=True)
@click.option("--seed", default=1, show_default=True, help="The first; each trial takes the next.")
def kills(wanted: int, seed: int) -> None:
    """Kill random workflows at random moments, and compare each with an undisturbed run of it."""
    made = trials = failed = 0
    outcomes, visited = Counter[str](), Counter[str]()
    while made < wanted:
        with project({"README": ""}) as world:
            calm, _ = trial(world, seed + trials, None)
        assert calm["gates passed as approved"] and not calm["replay"], calm
        with project({"README": ""}) as world:
            torn, more = trial(world, seed + trials, 0.6)
        if differences := {key: (calm[key], torn[key]) for key in calm if calm[key] != torn[key]}:
            print(f"Seed {seed + trials} differs: {differences}", flush=True)
        made, trials, failed = made + more, trials + 1, failed + bool(differences)
        outcomes[calm["outcome"][0]] += 1
        visited.update("".join(letter for letter in name if not letter.isdigit()) for name in calm["stages"].split())
    print(f"{made} kills in {trials} workflows, of which {failed} differ. Outcomes: {dict(outcomes)}")
    print(f"Visits by kind of stage, with ! for those that failed: {dict(sorted(visited.items()))}")
    raise SystemExit(bool(failed))


if __name__ == "__main__":
    main()
