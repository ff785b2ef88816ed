"""Measure the time that snapshots add to a tool call, compared with `git status` on the same tree.

    python -m bench.snapshots [--tree PATH]

The tree is copied, so the original is not changed. Without --tree, 7,000 files are generated.
"""

import argparse
import random
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median

from eca.checkpoints.store import Store
from eca.core.home import Home
from eca.workspace.snapshots import Snapshots

ROUNDS = 31


def generate(folder: Path) -> None:
    dice = random.Random(0)
    for number in range(7000):
        path = folder / f"package{number // 350}" / f"module{number // 10}" / f"file{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dice.randbytes(dice.randrange(200, 4000)).hex("\n", 40))


def milliseconds(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - began)


def measure(work: Path, store: Store) -> None:
    def git(*words: str) -> bytes:
        identity = ("-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0")
        return subprocess.run(["git", *identity, *words], cwd=work, check=True, capture_output=True).stdout

    for words in (["init"], ["add", "-A"], ["commit", "-m", "Start"]):
        git(*words)
    names = git("ls-files", "-z").decode().split("\0")[:-1]
    time.sleep(2.5)  # neither git nor eca trusts the stat of a file that was just written
    git("status")
    snapshots = Snapshots(store, work)
    print(f"{len(names):,} files; the first snapshot took {milliseconds(snapshots.take):,.0f} ms")

    def change() -> None:
        with (work / random.choice(names)).open("a") as file:
            file.write("more\n")

    def command(effect: Callable[[], None]) -> None:
        before, start = snapshots.take(), time.time_ns()
        effect()
        snapshots.since(before, start)

    calls: dict[str, Callable[[], object]] = {
        "git status": lambda: git("status", "--porcelain"),
        "an edit": lambda: (change(), snapshots.take()),  # type: ignore[func-returns-value]
        "a command that changes nothing": lambda: command(lambda: None),
        "a command that changes a file": lambda: command(change),
    }
    # The calls take turns, so that a busy machine slows them equally.
    rounds = [{name: milliseconds(call) for name, call in calls.items()} for _ in range(ROUNDS)]
    medians = {name: median(each[name] for each in rounds) for name in calls}
    for name, taken in medians.items():
        print(f"{name:<32}{taken:6.1f} ms{taken / medians['git status']:6.2f} x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tree", type=Path)
    source = parser.parse_args().tree
    with tempfile.TemporaryDirectory() as scratch, closing(Store(Home(Path(scratch, "home")))) as store:
        work = Path(scratch, "work").resolve()
        if source:
            shutil.copytree(source, work, symlinks=True, ignore=shutil.ignore_patterns(".git", "__pycache__"))
        else:
            generate(work)
        measure(work, store)


if __name__ == "__main__":
    main()
