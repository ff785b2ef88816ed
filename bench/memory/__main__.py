"""Ingest each history, close and reopen the memory, and score the context that the memory builds for each question.

The figures measure retrieval, not answers: no model is called.
"""

import asyncio
import re
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import click

from bench.memory import suites
from bench.memory.cases import Case, Question
from bench.memory.systems import SYSTEMS, Eca, System, ingest
from eca.memory.search.english import STOP_WORDS

_READERS = {"locomo": suites.locomo, "longmemeval": suites.longmemeval, "coding": suites.coding, "probe": suites.probe}
_EVENTS = {"needle-100k": 3_600, "needle-1m": 36_000, "latency": 100_000}
_ITEM = re.compile(r"^\[([et]\d+)\] (.*?)(?=\n\[[et]\d+\] |\n\d{4}-\d\d-\d\d\n\[|\Z)", re.MULTILINE | re.DOTALL)
_STATE = re.compile(r"(goal|todo|change|check|verdict): ")
_COLUMNS = ("Evidence recall", "Answer-term recall", "Source coverage", "Input tokens", "p50", "No true source")


@dataclass(frozen=True)
class Score:
    evidence: float
    terms: float | None
    sourced: float | None  # the share of the context's items whose text is really in the source that they cite
    chars: int
    seconds: float
    unsourced: int


async def ask(system: System, question: Question) -> Score:
    started = time.perf_counter()
    context = await system.context(question.query)
    seconds = time.perf_counter() - started
    items = _ITEM.findall(context) or [("", line) for line in context.splitlines()]
    true = [bool(ref) and _says(await system.source(ref), body) for ref, body in items]
    wanted = _words(question.answer) - STOP_WORDS
    return Score(
        evidence=statistics.mean(text.strip() in context for text in question.evidence),
        terms=len(wanted & _words(context)) / len(wanted) if wanted else None,
        sourced=statistics.mean(true) if true else None,
        chars=len(context),
        seconds=seconds,
        unsourced=true.count(False),
    )


def _says(source: str, item: str) -> bool:
    """Whether the item's text, after its label, appears in the source.

    A line of the task's state always passes, because it names its source and does not quote it.
    """
    texts = (item[found.end() :].strip() for found in re.finditer(r":\s|:\Z", item[:400]))
    return bool(_STATE.match(item)) or any(text in source for text in texts)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


async def measure(
    cases: Iterable[Case], names: Iterable[str], budget: int, root: Path
) -> dict[tuple[str, str], list[Score]]:
    scores = defaultdict(list)
    for case in cases:
        folder = root / case.name
        folder.mkdir(parents=True, exist_ok=True)
        for name in names:
            if issubclass(SYSTEMS[name], Eca) and not (folder / "ingested").exists():
                await ingest(case, folder)
                (folder / "ingested").touch()
            if name == "eca-embedder":  # its first search computes the embeddings, which counts as ingesting
                await (system := SYSTEMS[name](case, folder, budget)).context("first")
                await system.close()
            system = SYSTEMS[name](case, folder, budget)
            for question in case.questions:
                scores[question.group, name].append(await ask(system, question))
            await system.close()
    return scores


def row(scores: list[Score]) -> list[str]:
    def mean(values: Iterable[float | None]) -> str:
        known = [value for value in values if value is not None]
        return f"{statistics.mean(known):.3f}" if known else "-"

    return [
        mean(each.evidence for each in scores),
        mean(each.terms for each in scores),
        mean(each.sourced for each in scores),
        f"{statistics.mean(each.chars for each in scores) / 4:,.0f}",
        f"{statistics.median(each.seconds for each in scores) * 1000:.0f} ms",
        f"{sum(each.unsourced for each in scores):,}",
    ]


@click.command(help=__doc__)
@click.argument("suite", type=click.Choice([*_READERS, *_EVENTS]))
@click.option("--dataset", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--system", "names", type=click.Choice(list(SYSTEMS)), multiple=True, help="[default: all]")
@click.option("--budget", default=7200, show_default=True, help="In characters.")
@click.option("--keep", type=click.Path(path_type=Path), help="Keep the ingested memories here, and use those there.")
def main(suite: str, dataset: Path | None, names: tuple[str, ...], budget: int, keep: Path | None) -> None:
    if (suite in _READERS) != bool(dataset):
        raise click.UsageError(f"The suite {suite} takes {'no' if dataset else 'a'} --dataset.")
    cases = _READERS[suite](dataset) if dataset else suites.needles(_EVENTS[suite])
    with tempfile.TemporaryDirectory() as scratch:
        scores = asyncio.run(measure(cases, names or SYSTEMS, budget, (keep or Path(scratch)) / suite))
    print("| Questions | System |", " | ".join(_COLUMNS), "|\n" + "|---" * (len(_COLUMNS) + 2) + "|")
    for (group, name), each in sorted(scores.items(), key=lambda item: item[0][0]):
        print(f"| {len(each)} {group}".rstrip(), "|", name, "|", " | ".join(row(each)), "|")


if __name__ == "__main__":
    main()
