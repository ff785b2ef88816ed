"""Scores, and what each harness gained over its parent on the same tasks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Literal

from pydantic import BaseModel

from eca.evaluation.archive import Archive
from eca.evaluation.intervals import Estimate, paired, rate
from eca.evaluation.results import Annotation, Measured, Results, Trial


class Summary(BaseModel):
    tasks: int
    trials: int
    pass_rate: Estimate | None
    steps: float | None  # a trial, like the next two
    tokens: float | None
    cost: float | None
    verified: int
    falsely_verified: int

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> "Summary":
        scores = _by_task(trials, "passed")
        return cls(
            tasks=len({each.task for each in trials}),
            trials=len(trials),
            pass_rate=rate(list(scores.values())) if scores else None,
            steps=_mean(each.steps for each in trials),
            tokens=_mean(each.tokens for each in trials),
            cost=_mean(each.cost for each in trials),
            verified=sum(each.status == "verified" for each in trials),
            falsely_verified=sum(each.is_falsely_verified for each in trials),
        )


class Gain(BaseModel):
    tasks: int  # that both were scored on
    pass_rate: Estimate
    verdict: Literal["gain", "loss", "within noise"]
    tokens: float | None
    cost: float | None
    better: list[str]
    worse: list[str]


class Row(Summary):
    """All the records of one harness under the same conditions."""

    suite: str
    model: str
    options: dict[str, bool | float | str]
    harness: Measured
    records: list[str]
    against_parent: Gain | None
    failure_modes: dict[str, int]
    annotations: list[Annotation]


def report(archive: Archive) -> list[Row]:
    recorded, groups = archive.all(), defaultdict[tuple[str, str, str], list[str]](list)
    for name, each in recorded.items():
        groups[_conditions(each), each.harness.id, each.harness.genes_hash].append(name)
    rows = []
    for (conditions, _, _), names in sorted(groups.items(), key=lambda group: group[0][0]):
        first, trials = recorded[names[0]], [trial for name in names for trial in recorded[name].trials]
        parents = [
            trial
            for each in recorded.values()
            if (_conditions(each), each.harness.genes_hash) == (conditions, first.harness.parent_hash)
            for trial in each.trials
        ]
        annotations = [each for name in names for each in archive.annotations(name)]
        rows.append(
            Row(
                **dict(Summary.of(trials)),
                **first.model_dump(include={"suite", "model", "options", "harness"}),
                records=names,
                against_parent=_delta(trials, parents),
                failure_modes=Counter(each.tag for each in annotations),
                annotations=annotations,
            )
        )
    return rows


def _conditions(results: Results) -> str:
    return results.model_dump_json(include={"suite", "suite_hash", "model", "options"})


def _delta(trials: Sequence[Trial], parents: Sequence[Trial]) -> Gain | None:
    def change(field: str) -> Mapping[str, float]:
        now, before = _by_task(trials, field), _by_task(parents, field)
        return {task: now[task] - before[task] for task in sorted(now.keys() & before.keys())}

    if not (scores := change("passed")):
        return None
    estimate = paired(list(scores.values()))
    # Five tasks that all fall one way would do so by chance one time in sixteen.
    is_noise = estimate.low <= 0 <= estimate.high or sum(map(bool, scores.values())) < 6
    return Gain(
        tasks=len(scores),
        pass_rate=estimate,
        verdict="within noise" if is_noise else "gain" if estimate.low > 0 else "loss",
        tokens=_mean(change("tokens").values()),
        cost=_mean(change("cost").values()),
        better=[task for task, gain in scores.items() if gain > 0],
        worse=[task for task, gain in scores.items() if gain < 0],
    )


def _by_task(trials: Sequence[Trial], field: str) -> dict[str, float]:
    values = defaultdict(list)
    for trial in trials:
        if (value := getattr(trial, field)) is not None:
            values[trial.task].append(value)
    return {task: fmean(each) for task, each in values.items()}


def _mean(values: Iterable[float | None]) -> float | None:
    known = [each for each in values if each is not None]
    return fmean(known) if known else None
