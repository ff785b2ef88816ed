"""Reading results to record: from one of our own runs, or from a Harbor job."""

from collections import Counter
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from eca.core.errors import UsageError
from eca.core.text import count
from eca.evaluation.archive import read_json
from eca.evaluation.results import Measured, Results, Trial
from eca.evaluation.runner import Folder


class _Verdicts(BaseModel):
    """The report of SWE-bench's harness."""

    submitted_ids: list[str]
    resolved_ids: list[str]


class _Model(BaseModel):
    name: str


class _Agent(BaseModel):
    name: str
    version: str
    model_info: _Model | None = None


class _Metadata(BaseModel):
    harness: Measured | None = None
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
    def about(self) -> _Metadata:
        return (self.agent_result and self.agent_result.metadata) or _Metadata()


def gather(folder: Path, verdicts: Path | None) -> Results:
    if not Folder(folder).plan.exists():
        return _from_harbor(folder)
    results, missing = Folder(folder).results()
    if missing:
        raise UsageError(f"{folder} lacks {count(missing, 'trial')}. Run the same `eca eval` again to finish it.")
    if verdicts:
        scored = read_json(verdicts, _Verdicts)
        for trial in results.trials:
            if trial.passed is None and trial.attempt == 1 and trial.task in scored.submitted_ids:
                trial.passed = trial.task in scored.resolved_ids
    if all(trial.passed is None for trial in results.trials):
        raise UsageError("No trial has a score. Run SWE-bench's harness, and give its report with --verdicts.")
    return results


def _from_harbor(job: Path) -> Results:
    """A trial with no reward, as after a timeout, counts as failed."""
    found = [read_json(path, _HarborTrial) for path in sorted(job.glob("*/result.json"))]
    if not found:
        raise UsageError(f"{job} is neither the folder of an `eca eval` nor that of a Harbor job.")
    agent, harnesses = found[0].agent_info, {each.about.harness for each in found if each.about.harness}
    if (
        len(harnesses) > 1
        or len({(each.agent_info.name, str(each.agent_info.model_info), each.source) for each in found}) > 1
    ):
        raise UsageError(f"{job} mixes agents, harnesses, models or data sets. Record jobs that have one of each.")
    attempts, trials = Counter[str](), []
    for each in found:
        attempts[each.task_name] += 1
        used, rewards = each.agent_result or _Context(), (each.verifier_result and each.verifier_result.rewards) or {}
        trials.append(
            Trial(
                task=each.task_name,
                attempt=attempts[each.task_name],
                passed=rewards.get("reward", min(rewards.values(), default=0)) >= 1,
                status=each.about.status,
                steps=each.about.model_requests,
                tokens=used.n_input_tokens and used.n_input_tokens + (used.n_output_tokens or 0),
                cost=used.cost_usd,
            )
        )
    return Results(
        suite=f"harbor:{found[0].source or 'local'}",
        model=agent.model_info.name if agent.model_info else "unknown",
        harness=next(iter(harnesses), Measured(id=agent.name, genes_hash=agent.version)),
        began=min(each.started_at for each in found).astimezone(),
        trials=trials,
    )
