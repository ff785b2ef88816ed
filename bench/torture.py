"""Kill eca at random instants while a user edits, and compare each task with an undisturbed run of it."""

import json
import random
import signal
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from eca.core.locks import is_held
from tests.support.model import DONE, Turn, bash, call, say, submit
from tests.support.world import BUGGY, CHECK, Ended, Process, World, eventually, tree

MINE = "mine"  # the user's folder

_EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")


def hooks(ledger: Path) -> str:
    """A hook for each event of a task, which logs its run. The one that follows an edit also changes a file."""
    commands = [(event, "", f"echo {event} >> {ledger}") for event in _EVENTS]
    commands.append(("PostToolUse", "Write", "sleep 0.02; echo formatted >> by_hook"))
    groups: dict[str, list[object]] = {event: [] for event in _EVENTS}
    for event, matcher, command in commands:
        groups[event].append({"matcher": matcher, "hooks": [{"type": "command", "command": command}]})
    return json.dumps(groups)


def script(chance: random.Random, name: str) -> list[Turn]:
    """Build the model's script: edits, patches and commands in random order, long outputs, and one failing check."""

    def turn(number: int) -> Turn:
        file = f"{name}{number}.txt"
        edits = [{"path": file, "old_string": old, "new_string": old.upper()} for old in ("one", "two")]
        return chance.choice(
            [
                call("write", path=file, content="one two") + call("apply_patch", edits=edits),
                bash(f"echo {name}{number} >> ../ledger; mkdir -p made; echo {number} > made/{file}"),
                bash(f"echo {name}{number} >> ../ledger; sleep 0.05; rm -rf made"),
                bash(f"seq {number}0000 {number}3000"),
            ]
        )

    def repair(old: str, new: str) -> Turn:
        return call("read", path="calc.py") + call("edit", path="calc.py", old_string=old, new_string=new) + submit()

    long = [bash(f"seq {number}00000 {number}02000") for number in (1, 2, 3)]
    return [*long, *map(turn, range(1, 7)), repair("x + 2", "x * 3"), repair("x * 3", "x * 2"), DONE]


class Killer:
    """Kills each eca command at a random moment.

    The moment is at first within the time that the command took undisturbed. That range then adapts, so that about
    three commands in four are killed before they finish.
    """

    def __init__(self, seed: int, took: dict[str, float]) -> None:
        self._chance, self._spans = random.Random(seed), took | {"resume": took["approve"]}

    def strike(self, verb: str, process: Process) -> Ended:
        time.sleep(self._chance.uniform(0, self._spans[verb]))
        ended = process.signal().wait()
        self._spans[verb] *= 1.1 if ended.code == -signal.SIGKILL else 0.75
        return ended


class User:
    """Simulates a user who edits a folder of the workspace after a third of the kills, while eca is not running."""

    def __init__(self, world: World, seed: int) -> None:
        self._world, self._chance, self._folder = world, random.Random(seed), world.work / MINE
        self._expected: dict[str, Any] = {}
        self.edits = self.losses = 0

    def maybe_edit(self) -> None:
        if self._chance.random() > 1 / 3:
            return
        self.check()
        # Wait for running commands: an edit made meanwhile counts as the command's, so a rewind would revert it.
        eventually(lambda: not any(map(is_held, self._world.home.glob("jobs/*/*"))))
        time.sleep(0.02)
        self.edits += 1
        name, line = f"{MINE}/{self._chance.choice('abc')}", f"edit {self.edits}"
        moved_in = f"echo {line} > ../draft; touch -t 202001010000 ../draft; mv ../draft {name}"
        self._world.sh(self._chance.choice([f"echo {line} >> {name}", moved_in, f"rm -f {name}"]))
        self._expected = tree(self._folder)

    def check(self) -> None:
        self.losses += bool(self.edits) and tree(self._folder) != self._expected


class Trial:
    """Runs one task, then forks and rewinds its thread, and runs another task on each of the two branches.

    Every second trial has hooks.
    """

    def __init__(self, world: World, seed: int, killer: Killer | None) -> None:
        self.world, self.chance, self.killer = world, random.Random(seed), killer
        self.kills, self.asked_again = Counter[str](), 0
        self.user = User(world, seed)
        world.write({"../home/hooks.json": hooks(world.root / "ledger")} if seed % 2 else {})
        self.took: dict[str, float] = {}
        self._unchecked_edits = 0
        self._paid: dict[str, int] = {}
        self._respond, world.model.respond = world.model.respond, self._audited
        world.model.intercept = lambda request: None if "tools" in request else say("Numbers were printed.")

    def play(self) -> dict[str, Any]:
        world = self.world
        world.write(BUGGY | {f"{MINE}/a": "first\n"})
        outcomes = [self._task("t", "first")]
        step = world.step("record", self.chance.randint(3, 8))
        while len(world.json("threads")) < 2:
            self._attempt("fork", "t", "--at", step, "--thread", "f", "--into", world.root / "fork")
        while not world.json("history", "t")[-1]["summary"].startswith("Rewound"):
            self._attempt("rewind", "t", "--to", step)
        outcomes += [self._task("f", "forked"), self._task("t", "rewound")]
        self.user.check()
        trees = tree(world.work), tree(world.root / "fork")
        return {
            "outcomes": outcomes,
            "files": [{name: held for name, held in each.items() if not name.startswith(MINE)} for each in trees],
            "commands": self._commands(),
            "compacted": "compact" in world.nodes(),
            "integrity": world.sql("PRAGMA integrity_check"),
        }

    def _commands(self) -> tuple[list[str], int]:
        """Return the commands that ran, and the number of checks that ran.

        It is correct to repeat a check if the user edits a file during or after it, so such a repeat is not counted.
        """
        ran = self.world.read("../ledger").split()
        checks = (json.loads(data) for (data,) in self.world.sql("SELECT data FROM record WHERE kind = 'check'"))
        outdated = [each["outdated_by"] for each in checks if each.get("ok", True) and "outdated_by" in each]
        late = [
            json.loads(data)["files"] for (data,) in self.world.sql("SELECT data FROM record WHERE kind = 'outdated'")
        ]
        repeats = sum(all(name.startswith(MINE) for name in names) for names in (*outdated, *late))
        return [name for name in ran if name != "check"], ran.count("check") - repeats + self._unchecked_edits

    def _task(self, thread: str, name: str) -> tuple[str, str, list[str]]:
        world = self.world
        world.model.play(*script(self.chance, name))
        self._paid.clear()  # each branch may request its own summary of the shared history
        while True:
            shown = json.loads(ended.out) if (ended := world.eca("show", thread, "--json")).code == 0 else {}
            if shown.get("task") != name:
                check = f"echo check >> ../ledger; {CHECK}"
                self._attempt("run", name, "--thread", thread, "--verify", check, "--context-window", 9000, "--json")
            elif shown["next"]:
                self._attempt("approve" if shown["waiting"] else "resume", thread, "--json")
            else:
                return *self._ending(shown), [name for name in shown["changed_files"] if not name.startswith(MINE)]

    def _ending(self, shown: dict[str, Any]) -> tuple[str, str]:
        """The status and proof, apart from an edit by the user after the last check, which must void them."""
        if any(each.startswith(f"Not verified: {MINE}/") for each in shown["warnings"]):
            print(f"A task ended {shown['status']}, because the user edited after its last check.", flush=True)
            self._unchecked_edits += 1
            return "verified", "proved"
        return shown["status"], shown["proof"]["level"]

    def _attempt(self, verb: str, *arguments: object) -> None:
        process, began = self.world.start(verb, *arguments), time.monotonic()
        ended = self.killer.strike(verb, process) if self.killer else process.wait()
        self.took[verb] = time.monotonic() - began
        self.kills[verb] += ended.code == -signal.SIGKILL
        if ended.code == -signal.SIGKILL:
            self.user.maybe_edit()
        if ended.code not in (0, 3, -signal.SIGKILL):
            raise RuntimeError(f"eca {verb} {arguments} exited with {ended.code}: {ended.err}")

    def _audited(self, request: dict[str, Any], headers: dict[str, Any]) -> Any:
        """Answer a model request, and count it as a fault if it is repeated needlessly.

        A request may be repeated only if no reply or compaction has been recorded since it was first sent.
        """
        ((paid,),) = self.world.sql("SELECT count(*) FROM record WHERE kind IN ('reply', 'compaction')")
        self.asked_again += self._paid.setdefault(json.dumps(request), paid) != paid
        return self._respond(request, headers)


def torture(root: Path, seed: int) -> tuple[Counter[str], int, list[str]]:
    """Run one trial undisturbed and again with kills.

    Returns the number of kills for each command, the number of the user's edits, and what differs between the two runs.
    """
    with closing(World(root / "calm")) as world:
        calm = (trial := Trial(world, seed, None)).play()
    if (
        [each[:2] for each in calm["outcomes"]] != [("verified", "proved")] * 3
        or not calm["compacted"]
        or trial.asked_again
    ):
        raise RuntimeError(f"The undisturbed run of seed {seed} is not as meant: {calm['outcomes']}")
    with closing(World(root / "torn")) as world:
        torn = (trial := Trial(world, seed, Killer(seed, trial.took))).play()
    faults = [f"{key} ({str(torn[key])[:300]})" for key in calm if calm[key] != torn[key]]
    faults += ["the user's files"] * bool(trial.user.losses)
    return trial.kills, trial.user.edits, faults + ["a recorded reply was asked for again"] * trial.asked_again


@click.command(help=__doc__)
@click.option("--kills", "wanted", default=1000, show_default=True)
@click.option("--seed", default=1, show_default=True, help="The first; each trial takes the next.")
def main(wanted: int, seed: int) -> None:
    kills, edits, trials, failed = Counter[str](), 0, 0, 0
    while kills.total() < wanted:
        with tempfile.TemporaryDirectory() as scratch:
            made, edited, faults = torture(Path(scratch), seed + trials)
        if faults:
            print(f"Seed {seed + trials} differs in: {', '.join(faults)}", flush=True)
        kills, edits, trials, failed = kills + made, edits + edited, trials + 1, failed + bool(faults)
    print(f"{kills.total()} kills and {edits} edits by the user in {trials} trials, of which {failed} differ.")
    print(f"Kills by command: {dict(kills)}")
    raise SystemExit(bool(failed))


if __name__ == "__main__":
    main()
