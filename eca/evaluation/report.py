"""Summarises recorded scores, and compares each with its baselines on the same tasks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from statistics import fmean
from typing import Literal

from pydantic import BaseModel

from eca.evaluation.archive import Archive
from eca.evaluation.intervals import Estimate, paired_interval, wilson_interval
from eca.evaluation.results import Annotation, MeasuredHarness, Results, Trial


class Summary(BaseModel):
    """The pass rate and the average usage of a set of trials."""

    tasks: int
    trials: int
    pass_rate: Estimate | None
    steps: float | None  # mean model requests per trial; `tokens` and `cost` are also means per trial
    tokens: float | None
    cost: float | None
    verified: int
    falsely_verified: int
    proved: int
    falsely_proved: int

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> "Summary":
        scores = _mean_by_task(trials, "passed")
        return cls(
            tasks=len({each.task for each in trials}),
            trials=len(trials),
            pass_rate=wilson_interval(list(scores.values())) if scores else None,
            steps=_mean(each.steps for each in trials),
            tokens=_mean(each.tokens for each in trials),
            cost=_mean(each.cost for each in trials),
            verified=sum(each.status == "verified" for each in trials),
            falsely_verified=sum(each.is_falsely_verified for each in trials),
            proved=sum(each.proof == "proved" for each in trials),
            falsely_proved=sum(each.proof == "proved" and each.passed is False for each in trials),
        )


class Comparison(BaseModel):
    """How a result differs from its baseline. Each number is its own value minus the baseline's."""

    tasks: int  # the number of tasks on which both were scored
    pass_rate: Estimate
    verdict: Literal["gain", "loss", "within noise"]
    tokens: float | None
    cost: float | None
    better: list[str]
    worse: list[str]


class Row(Summary):
    """The combined results of one harness with the same suite, model and options."""

    suite: str
    model: str
    options: dict[str, bool | float | str]
    harness: MeasuredHarness
    records: list[str]
    against_parent: Comparison | None
    against: dict[str, Comparison]  # by the name of a baseline that differs only in its model, workflow or attempts
    failure_modes: dict[str, int]
    annotations: list[Annotation]


def report(archive: Archive) -> list[Row]:
    """Build one row for each harness and set of conditions in the archive."""
    recorded, groups = archive.all(), defaultdict[tuple[str, str, str], list[str]](list)
    for name, each in recorded.items():
        groups[_conditions(each), each.harness.id, each.harness.genes_hash].append(name)
    rows = []
    for (conditions, _, _), names in sorted(groups.items(), key=lambda group: group[0][0]):
        first, trials = recorded[names[0]], [trial for name in names for trial in recorded[name].trials]
        parent_trials = [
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
                against_parent=_compare(trials, parent_trials),
                against=dict(_against_baselines(first, trials, list(recorded.values()))),
                failure_modes=Counter(each.tag for each in annotations),
                annotations=annotations,
            )
        )
    return rows


def _against_baselines(
    own: Results, trials: Sequence[Trial], recorded: Sequence[Results]
) -> Iterator[tuple[str, Comparison]]:
    """Compare with the same run without its workflow or attempts, and with the model that was measured first."""
    alike = sorted(
        (each for each in recorded if each.harness.genes_hash == own.harness.genes_hash), key=attrgetter("began")
    )
    baselines = {
        name: own.model_copy(update={"options": {key: each for key, each in own.options.items() if key != option}})
        for option, name in (("workflow", "no workflow"), ("attempts", "one attempt"))
        if option in own.options
    }
    first = next(
        each for each in alike if _conditions(each.model_copy(update={"model": own.model})) == _conditions(own)
    )
    baselines |= {first.model: first} if first.model != own.model else {}
    for name, baseline in baselines.items():
        theirs = [trial for each in alike if _conditions(each) == _conditions(baseline) for trial in each.trials]
        if comparison := _compare(trials, theirs):
            yield name, comparison


def _conditions(results: Results) -> str:
    return results.model_dump_json(include={"suite", "suite_hash", "model", "options"})


def _compare(trials: Sequence[Trial], baseline: Sequence[Trial]) -> Comparison | None:
    """Returns None if no task was scored for both."""

    def change(field: str) -> Mapping[str, float]:
        now, before = _mean_by_task(trials, field), _mean_by_task(baseline, field)
        return {task: now[task] - before[task] for task in sorted(now.keys() & before.keys())}

    if not (scores := change("passed")):
        return None
    estimate = paired_interval(list(scores.values()))
    # At least six tasks must differ, because five would all go the same way by chance one time in sixteen.
    is_noise = estimate.low <= 0 <= estimate.high or sum(map(bool, scores.values())) < 6
    return Comparison(
        tasks=len(scores),
        pass_rate=estimate,
        verdict="within noise" if is_noise else "gain" if estimate.low > 0 else "loss",
        tokens=_mean(change("tokens").values()),
        cost=_mean(change("cost").values()),
        better=[task for task, gain in scores.items() if gain > 0],
        worse=[task for task, gain in scores.items() if gain < 0],
    )


def _mean_by_task(trials: Sequence[Trial], field: str) -> dict[str, float]:
    """Return the mean of a Trial field for each task."""
    values = defaultdict(list)
    for trial in trials:
        if (value := getattr(trial, field)) is not None:
            values[trial.task].append(value)
    return {task: fmean(each) for task, each in values.items()}


def _mean(values: Iterable[float | None]) -> float | None:
    known = [each for each in values if each is not None]
    return fmean(known) if known else None
