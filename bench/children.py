"""Child threads: how soon one starts, how a batch scales, and what random kills change. The model is scripted."""

import json
import random
import re
import signal
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import click
import psutil

from tests.support.model import DONE, Turn, bash, call, task_of
from tests.support.world import BUGGY, CHECK, World, tree

MODULES = 1000
IDENTITY = "git config user.name bench; git config user.email bench@localhost"
REPLIES_BY_THREAD = """
    WITH RECURSIVE line(thread, id, kind) AS (
        SELECT thread, json_extract(state, '$.head'), '' FROM step WHERE number = 0
        UNION ALL SELECT thread, record.id, record.kind FROM record JOIN line ON record.parent = line.id
    )
    SELECT title, sum(kind = 'reply') FROM line JOIN thread ON thread.id = line.thread GROUP BY thread.id
"""


@contextmanager
def project(files: dict[str, str]) -> Iterator[World]:
    with tempfile.TemporaryDirectory() as scratch, closing(World(Path(scratch))) as world:
        world.write(files)
        world.sh(f"git init -q; {IDENTITY}; git add .; git commit -qm First; git gc -q")
        yield world


def run_batch(items: int, jobs: int, modules: int, seconds: float) -> tuple[float, float, float]:
    """Each item takes two replies and edits one module. Returns the seconds, MB stored and peak MB of memory."""

    def edit(request: dict[str, Any]) -> Turn:
        time.sleep(seconds)
        (path,) = re.findall(r"Migrate (\S+)", task_of(request))
        return call("edit", path=path, old_string="old", new_string="new")

    names = [f"package{number % 30}/module{number}.py" for number in range(modules)]
    with project({name: f"STYLE = 'old'  # {name}\n" for name in names}) as world:
        world.write({"../items": "\n".join(names[:items])})
        script = {"": [edit, lambda request: time.sleep(seconds) or DONE]}
        flags = ("--each=../items", f"--jobs={jobs}", "--verify", 'grep -q new "$ECA_ITEM"')
        began, peak = time.monotonic(), 0
        process = world.launch(script, *flags, task="Migrate {{item}}", fresh=True)
        with suppress(psutil.NoSuchProcess):
            while memory := psutil.Process(process.pid).memory_info().rss:
                peak = max(peak, memory)
                time.sleep(0.1)
        result, took = process.wait().result, time.monotonic() - began
        assert (result["status"], len(result["changed_files"])) == ("verified", items), result["warnings"]
        return took, sum(each.stat().st_size for each in world.home.glob("eca.db*")) / 1e6, peak / 1e6


def scenario(world: World, seed: int, kill_within: float | None) -> tuple[dict[str, Any], int]:
    """Run subagents with a review, attempts and a batch. Returns what kills must not change, and their number."""
    chance, kills, needless = random.Random(seed), 0, 0

    def work(name: str, command: str) -> list[Turn]:
        return [bash(f"echo {name} >> {world.root}/ledger; sleep 0.05; {command}"), DONE]

    def audit(request: dict[str, Any]) -> None:
        """Count a request as needless unless a thread with its task has recorded only the replies before it."""
        nonlocal needless
        turn = sum(message["role"] == "assistant" for message in request["messages"])
        task = next(key for key in script if key in task_of(request))
        counts = [
            number
            for title, number in world.sql(REPLIES_BY_THREAD)
            if title.startswith(task) or f"Make {title}" == task
        ]
        needless += turn not in counts

    two = call("delegate", task="Part a", write=True) + call("delegate", task="Part b", write=True)
    script = {"Review a": [Turn("APPROVED")], "Part a": work("a", "echo a >> a"), "Part b": work("b", "echo b >> b")}
    script |= {"Split": [two, DONE], "Try": work("try", "sed -i 's/+ 2/* 2/' calc.py")}
    script |= {f"Make {name}": work(name, f"echo {name} >> {name}") for name in "cdef"}
    script |= {"Make g": work("g", "echo g > g; echo conflict > c")}
    world.write({"../items": "\n".join("cdefg")})
    world.model.play_by_task(script)
    world.model.intercept = audit
    tasks = {
        "subagents": ("Split", "--review", "--verify", "test -s a -a -s b"),
        "attempts": ("Try", "--attempts=3", "--verify", CHECK),
        "batch": ("Make {{item}}", "--each=../items", "--commit", "--verify", 'test -s "$ECA_ITEM"'),
    }
    outcomes = []
    for thread, arguments in tasks.items():
        span = kill_within
        while True:
            process = world.start("run", *arguments, "--thread", thread, "--once", "--yes", "--json")
            if span:
                time.sleep(chance.uniform(0, span))
                process.signal()
                span *= 1.03  # so that a slow machine still gets to the end
            if (ended := process.wait()).code != -signal.SIGKILL:
                break
            kills += 1
        result = ended.result
        parts = [
            (each["status"], each.get("applied"), each.get("chosen")) for each in result["items"] + result["attempts"]
        ]
        outcomes.append((result["status"], result["proof"]["level"], result["changed_files"], parts))
    records = dict(
        world.sql("SELECT kind, count(*) FROM record WHERE kind IN ('reply', 'merge', 'spawn') GROUP BY kind")
    )
    return {
        "outcomes": outcomes,
        "files": {name: held for name, held in tree(world.work).items() if not name.startswith(".git")},
        "commits": world.sh("git log --format=%s --name-status; git status -s"),
        "commands": sorted(world.read("../ledger").split()),
        "replies, merges and spawns": records,
        "needless requests": needless,
        "threads": len(world.json("threads")),
        "copies left": [each.name for each in world.root.glob("home-work/*/*")],
    }, kills


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.option("--rounds", default=7, show_default=True)
def start(rounds: int) -> None:
    """Time from the reply that calls `delegate` to the child's first request, against eca's own launch."""
    times: dict[str, list[float]] = {"launch": [], "read-only child": [], "writing child": []}
    for _ in range(rounds):
        with project(BUGGY) as world:
            at = [time.monotonic()]
            world.model.intercept = lambda request, at=at: at.append(time.monotonic())
            parent = [call("delegate", task="CHILD"), call("delegate", task="CHILD", write=True), DONE]
            assert world.run({"CHILD": [DONE], "": parent}, fresh=True).status == "answered"
        for name, index in zip(times, (1, 2, 4), strict=True):
            times[name].append(at[index] - at[index - 1])
    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    for name, seconds in medians.items():
        print(f"{name}: {seconds:.2f} s, {seconds / medians['launch']:.2f} of the launch")


@main.command()
@click.option("--items", default=200, show_default=True)
def jobs(items: int) -> None:
    """Compare --jobs 8 with --jobs 1, with a model that takes 1 s for each reply."""
    eight, one = (run_batch(items, number, items, 1)[0] for number in (8, 1))
    print(f"--jobs 1: {one:.0f} s. --jobs 8: {eight:.0f} s, {one / eight:.1f} times as fast.")


@main.command()
def scale() -> None:
    """Compare 1,000 items with 100, in the same repository, with a model that answers at once."""
    small, large = (run_batch(items, 4, MODULES, 0) for items in (100, 1000))
    for name, few, many in zip(("seconds", "MB stored", "MB of memory"), small, large, strict=True):
        print(f"{name}: {few:.1f} and {many:.1f}, {many / few:.2f} times")


@main.command()
@click.option("--kills", "wanted", default=1000, show_default=True)
@click.option("--seed", default=1, show_default=True)
def kills(wanted: int, seed: int) -> None:
    """Kill the process of a parent and its children at random moments, and compare with an undisturbed run."""
    with project(BUGGY) as world:
        calm, _ = scenario(world, seed, None)
    assert not (calm["needless requests"] or calm["copies left"]), calm
    made = trials = failed = 0
    while made < wanted:
        with project(BUGGY) as world:
            torn, more = scenario(world, seed + trials, 0.5)
        if differences := {key: torn[key] for key in calm if calm[key] != torn[key]}:
            print(f"Seed {seed + trials} differs: {differences}", flush=True)
        made, trials, failed = made + more, trials + 1, failed + bool(differences)
    print(f"{made} kills in {trials} trials, of which {failed} differ. Undisturbed: {json.dumps(calm['outcomes'])}")
    raise SystemExit(bool(failed))


if __name__ == "__main__":
    main()
