"""Loads results for the archive, from the folder of an `eca eval` run or of a Harbor job."""

from collections import Counter
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from eca.core.errors import UsageError
from eca.core.text import count
from eca.evaluation.archive import read_json
from eca.evaluation.results import MeasuredHarness, Results, Trial
from eca.evaluation.runner import RunFolder


class _SweBenchReport(BaseModel):
    """The report that SWE-bench's evaluation script writes."""

    submitted_ids: list[str]
    resolved_ids: list[str]


class _Model(BaseModel):
    name: str


class _Agent(BaseModel):
    name: str
    version: str
    model_info: _Model | None = None


class _Metadata(BaseModel):
    harness: MeasuredHarness | None = None
    status: str = ""
    model_requests: int | None = None


class _Context(BaseModel):
    n_input_tokens: int | None = None
    n_output_tokens: int | None = None
    cost_usd: float | None = None
    metadata: _Metadata | None = None


class _Rewards(BaseModel):
    rewards: dict[str, float] | None = None


class _HarborTrial(BaseModel):
    task_name: str
    source: str | None = None
    started_at: datetime
    agent_info: _Agent
    agent_result: _Context | None = None
    verifier_result: _Rewards | None = None

    @property
    def metadata(self) -> _Metadata:
        return (self.agent_result and self.agent_result.metadata) or _Metadata()


def load_results(folder: Path, verdicts: Path | None) -> Results:
    """Load the results in `folder`. `verdicts` is SWE-bench's report, which scores the trials that eca cannot."""
    if not RunFolder(folder).plan.exists():
        return _from_harbor(folder)
    results, missing = RunFolder(folder).results()
    if missing:
        raise UsageError(f"{folder} lacks {count(missing, 'trial')}. Run the same `eca eval` again to finish it.")
    if verdicts:
        report = read_json(verdicts, _SweBenchReport)
        for trial in results.trials:
            if trial.passed is None and trial.attempt == 1 and trial.task in report.submitted_ids:
                trial.passed = trial.task in report.resolved_ids
    if all(trial.passed is None for trial in results.trials):
        raise UsageError("No trial has a score. Run SWE-bench's evaluation, and pass its report with --verdicts.")
    return results


def _from_harbor(job: Path) -> Results:
    """Load the results of a Harbor job. A trial with no reward, such as one that timed out, counts as failed."""
    harbor_trials = [read_json(path, _HarborTrial) for path in sorted(job.glob("*/result.json"))]
    if not harbor_trials:
        raise UsageError(f"{job} is neither the output folder of `eca eval` nor the folder of a Harbor job.")
    agent = harbor_trials[0].agent_info
    harnesses = {each.metadata.harness for each in harbor_trials if each.metadata.harness}
    if (
        len(harnesses) > 1
        or len({(each.agent_info.name, str(each.agent_info.model_info), each.source) for each in harbor_trials}) > 1
    ):
        raise UsageError(f"{job} mixes agents, harnesses, models or data sets. Record jobs that have one of each.")
    attempts, trials = Counter[str](), []
    for each in harbor_trials:
        attempts[each.task_name] += 1
        usage, rewards = each.agent_result or _Context(), (each.verifier_result and each.verifier_result.rewards) or {}
        trials.append(
            Trial(
                task=each.task_name,
                attempt=attempts[each.task_name],
                passed=rewards.get("reward", min(rewards.values(), default=0)) >= 1,
                status=each.metadata.status,
                steps=each.metadata.model_requests,
                tokens=usage.n_input_tokens and usage.n_input_tokens + (usage.n_output_tokens or 0),
                cost=usage.cost_usd,
            )
        )
    return Results(
        suite=f"harbor:{harbor_trials[0].source or 'local'}",
        model=agent.model_info.name if agent.model_info else "unknown",
        harness=next(iter(harnesses), MeasuredHarness(id=agent.name, genes_hash=agent.version)),
        began=min(each.started_at for each in harbor_trials).astimezone(),
        trials=trials,
    )
