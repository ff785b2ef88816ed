"""Time the search tools against bare `rg`: python -m bench.search [--tree PATH] [--pattern REGEX]..."""

import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from unittest.mock import patch

import click

from eca.config.harness import default_harness
from eca.tools.context import ToolContext
from eca.tools.search.grep import grep
from eca.tools.search.listing import glob
from eca.tools.search.symbols import find_references, find_symbol

FILES = 7000
PATTERNS = ("no_such_text", r"def load_cache_7\b", r"(?i)parse_\w+_42\(", "return")
VERBS = ("load", "save", "parse", "render", "merge", "check", "build", "fetch")
NOUNS = ("cache", "token", "order", "price", "user", "query", "frame", "route")


def generate(root: Path) -> None:
    """Generate a git repository of Python files, each about 5 KB and three folders deep."""
    draw = random.Random(0)

    def name() -> str:
        return f"{draw.choice(VERBS)}_{draw.choice(NOUNS)}_{draw.randrange(100)}"

    for number in range(FILES):
        file = root.joinpath(*draw.choices(NOUNS, k=3), f"module_{number}.py")
        file.parent.mkdir(parents=True, exist_ok=True)
        functions = (
            f'def {name()}(value, options=None):\n    """Work out the {draw.choice(NOUNS)} of a value."""\n'
            f"    result = {name()}(value)\n    return {name()}(result, options)\n"
            for _ in range(draw.randrange(5, 55))
        )
        file.write_text("\n\n".join(functions))
    (root / ".gitignore").write_text("build/\ndist/\n*.pyc\n*.log\n/coverage\n")
    for command in ("init", "add ."):
        subprocess.run(["git", *command.split()], cwd=root, check=True, capture_output=True)


def milliseconds(*actions: Callable[[], object], runs: int) -> list[float]:
    """Return the median time of each action. The actions take turns, so that a busy machine slows them equally."""
    times: list[list[float]] = [[] for _ in actions]
    for _ in range(runs):
        for action, taken in zip(actions, times, strict=True):
            start = time.perf_counter()
            action()
            taken.append((time.perf_counter() - start) * 1000)
    return [statistics.median(taken) for taken in times]


def measure(tree: Path, patterns: Sequence[str], symbol: str, runs: int) -> None:
    context = ToolContext(tree, default_harness().tools)

    def rg(*arguments: str) -> bytes:
        return subprocess.run(["rg", "--no-config", *arguments, "."], cwd=tree, capture_output=True).stdout

    cases = {f"grep {each}": (partial(rg, "-n", "-e", each), partial(grep, context, each)) for each in patterns}
    cases["glob *.py"] = partial(rg, "--files", "-g", "*.py"), partial(glob, context, "*.py")
    print(f"{len(rg('--files').splitlines()):,} files, {os.cpu_count()} cores, median of {runs} runs, in ms\n")
    print(f"{'':32}{'lines':>9}{'bare rg':>9}{'eca':>9}{'ratio':>7}{'without rg':>12}")
    for label, (bare, ours) in cases.items():
        lines = bare().count(b"\n")
        bare_ms, our_ms = milliseconds(bare, ours, runs=runs)
        with patch("shutil.which", return_value=None):
            (fallback_ms,) = milliseconds(ours, runs=3)
        print(f"{label:32}{lines:9,}{bare_ms:9.0f}{our_ms:9.0f}{our_ms / bare_ms:7.2f}{fallback_ms:12.0f}")
    print()
    for tool in (find_symbol, find_references):
        (taken,) = milliseconds(partial(tool, context, symbol), runs=3)
        print(f"{tool.__name__} {symbol}: {taken:.0f}")


@click.command(help=__doc__)
@click.option("--tree", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.option("--pattern", "patterns", multiple=True, default=PATTERNS)
@click.option("--symbol", default="load_cache_7")
@click.option("--runs", default=21)
def main(tree: Path | None, patterns: Sequence[str], symbol: str, runs: int) -> None:
    if not shutil.which("rg"):
        raise click.ClickException("This compares with ripgrep. Install it first.")
    with tempfile.TemporaryDirectory() as folder:
        if tree is None:
            generate(tree := Path(folder).resolve())
        measure(tree, patterns, symbol, runs)


if __name__ == "__main__":
    main()
