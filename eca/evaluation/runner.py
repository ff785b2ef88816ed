"""Running a suite. All that it knows is in its folder and its threads, so starting it again continues it."""

import json
import re
import secrets
import shutil
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, field
from operator import methodcaller
from pathlib import Path
from threading import Event

from eca.checkpoints.in_flight import InFlight
from eca.config.flags import Flags
from eca.config.harness import Harness
from eca.core.errors import EcaError, UsageError
from eca.core.events import Stopped
from eca.core.files import digest, replace_file
from eca.core.locks import holding
from eca.core.state import Status
from eca.engine.args import RunArgs
from eca.engine.background import Background, interrupt_all
from eca.engine.engine import Engine
from eca.engine.session import Session
from eca.evaluation.archive import read_json
from eca.evaluation.results import Results, Trial
from eca.evaluation.suites import OwnTask, Suite
from eca.processes.jobs import Jobs

UNATTENDED = "Nobody is here to answer. Decide for yourself, and go on."


class EvaluationPlan(Results):
    """What a folder is for: results that have no trials yet."""

    wanted: list[tuple[str, int]]  # each task and attempt
    prefix: str  # of its threads' ids


@dataclass(frozen=True)
class Folder:
    path: Path

    @property
    def plan(self) -> Path:
        return self.path / "plan.json"

    def file(self, task: str, attempt: int, suffix: str) -> Path:
        return self.path / "trials" / f"{task}.{attempt}{suffix}"

    def results(self) -> tuple[Results, int]:
        """As far as they go, and how many trials are missing."""
        plan = read_json(self.plan, EvaluationPlan)
        files = [self.file(*each, ".json") for each in plan.wanted]
        trials = [read_json(file, Trial) for file in files if file.exists()]
        return Results.model_validate(plan.model_dump() | {"trials": trials}), len(files) - len(trials)


@dataclass
class Evaluation:
    engine: Engine
    suite: Suite
    harness: Harness
    flags: Flags
    folder: Folder
    secret: str
    repositories: str
    # The hidden tests' output shows those tests, so it is on disk only while no thread of the run is at work.
    _logs: dict[Path, str] = field(default_factory=dict)

    def run(
        self, conditions: Results, wanted: list[tuple[str, int]], jobs: int
    ) -> Generator[Trial | EcaError, None, None]:
        """Each trial as it ends, or why it could not."""
        (self.folder.path / "trials").mkdir(parents=True, exist_ok=True)
        with holding(self.folder.path / "lock", busy=f"Another eca is evaluating in {self.folder.path}. Wait for it."):
            plan, stopping = self._plan(conditions, wanted), Event()
            with self._logs_withheld(), ThreadPoolExecutor(jobs) as pool:
                futures = [pool.submit(self._settle, plan, task, attempt, stopping) for task, attempt in plan.wanted]
                try:
                    yield from (future.result() for future in as_completed(futures))
                finally:
                    stopping.set()
                    pool.shutdown(wait=False, cancel_futures=True)
                    while not all(future.done() for future in futures):
                        interrupt_all()
                        time.sleep(1)
            self._write_predictions(plan)

    @contextmanager
    def _logs_withheld(self) -> Iterator[None]:
        try:
            for file in self.folder.path.glob("trials/*.log"):
                self._logs[file] = file.read_text(encoding="utf-8")
                file.unlink()
            yield
        finally:
            for file, output in self._logs.items():
                file.write_text(output, encoding="utf-8")

    def _plan(self, conditions: Results, wanted: list[tuple[str, int]]) -> EvaluationPlan:
        plan = EvaluationPlan(**dict(conditions), wanted=wanted, prefix=f"eval-{secrets.token_hex(3)}")
        if self.folder.plan.exists():
            earlier = read_json(self.folder.plan, EvaluationPlan)
            if conditions_of(earlier) != conditions_of(plan):
                raise UsageError(
                    f"{self.folder.path} holds a run with another suite, harness, model or flags. Name another --out."
                )
            plan = earlier.model_copy(update={"wanted": list(dict.fromkeys([*earlier.wanted, *wanted]))})
        replace_file(self.folder.plan, plan.model_dump_json(indent=2).encode(), 0o644)
        return plan

    def _settle(self, plan: EvaluationPlan, name: str, attempt: int, stopping: Event) -> Trial | EcaError:
        file = self.folder.file(name, attempt, ".json")
        task, thread = self.suite.tasks[name], f"{plan.prefix}-{plan.wanted.index((name, attempt)) + 1}"
        workspace = self.folder.path / "work" / f"{name}.{attempt}"
        try:
            if file.exists():
                if isinstance(task, OwnTask) and file.with_suffix(".log") not in self._logs and workspace.is_dir():
                    self._score(task, workspace, file)  # a kill lost its log
                return read_json(file, Trial)
            result = self._work(name, thread, workspace, stopping)
            trial = Trial(task=name, attempt=attempt, passed=None, status=result.status, thread=thread)
            trial.steps, trial.tokens, trial.cost = (
                self.engine.show(thread).model_requests,
                result.usage.tokens,
                result.usage.cost,
            )
            self.folder.file(name, attempt, ".diff").write_bytes(self.engine.diff(thread).patch)
            if isinstance(task, OwnTask):
                trial.passed = self._score(task, workspace, file)
            replace_file(file, trial.model_dump_json(indent=2).encode(), 0o644)
        except (EcaError, OSError) as error:
            return EcaError(f"{name}: {error}")
        return trial

    def _score(self, task: OwnTask, workspace: Path, trial_file: Path) -> bool:
        check = task.score(workspace, self.engine.home, self.secret, sandbox=self.flags.get("sandbox", False))
        self._logs[trial_file.with_suffix(".log")] = check.output
        if missing := check.code == 127 and re.match(r"bash: .*?([\w.+-]+): command not found", check.output):
            raise EcaError(f"Its check needs `{missing[1]}`, which is not found. Install it, or correct the task.")
        return check.ending == "exited" and check.code == 0

    def _work(self, name: str, thread: str, workspace: Path, stopping: Event) -> Stopped:
        """A provider's failure says nothing of the harness, so it leaves the trial unfinished, and not failed."""
        engine, task = self.engine, self.suite.tasks[name]

        def drive(action: Callable[[Session], Stopped], args: RunArgs) -> Stopped:
            if stopping.is_set():
                raise EcaError("It was interrupted.")
            return Background(engine.home, thread, args, action).result()

        while engine.store.is_in_use(thread) and not stopping.wait(0.2):
            pass  # its process has outlived a killed evaluation
        if engine.store.threads.find(thread) and self._was_cut_short(thread):
            engine.collect([thread], None)
        if engine.store.threads.find(thread):
            result = drive(Session.resume, RunArgs(self.flags))
        else:
            shutil.rmtree(workspace, ignore_errors=True)
            workspace.mkdir(parents=True)
            task.prepare(workspace, self.repositories)
            result = drive(methodcaller("start", task.task), RunArgs(self.flags, workspace, self.harness))
        while result.waiting:
            result = drive(methodcaller("answer", UNATTENDED), RunArgs(self.flags))
        if result.status in (Status.ERROR, Status.INTERRUPTED):
            raise EcaError(" ".join(result.warnings) or "It was interrupted.")
        return result

    def _was_cut_short(self, thread: str) -> bool:
        """Ctrl-C stopped one of its commands, which would count against the harness. Such a trial begins again."""
        store = self.engine.store
        in_flight = InFlight.after(store.steps.head(thread).state.head, store.log)
        jobs = Jobs(store.home.jobs(thread), {})
        if (intent := in_flight.open_intent) and intent.job and jobs.has_started(intent.job):
            return jobs.wait(intent.job, lambda text: None).ending in ("stopped", "unknown")
        return bool(in_flight.evidence and in_flight.evidence.ending in ("stopped", "unknown"))

    def _write_predictions(self, plan: EvaluationPlan) -> None:
        """SWE-bench's harness takes one patch for each instance, so these are the first attempts."""
        unscored = [each for each in self.folder.results()[0].trials if each.passed is None and each.attempt == 1]
        lines = [
            {
                "instance_id": each.task,
                "model_name_or_path": f"eca-{plan.harness.id}-{plan.model}",
                "model_patch": self.folder.file(each.task, 1, ".diff").read_bytes().decode(errors="replace"),
            }
            for each in unscored
        ]
        if lines:
            replace_file(
                self.folder.path / "predictions.jsonl",
                "".join(f"{json.dumps(each)}\n" for each in lines).encode(),
                0o644,
            )


def conditions_of(results: Results) -> str:
    same = results.model_dump_json(include={"suite", "suite_hash", "model", "options"}) + results.harness.genes_hash
    return digest(same.encode())[:6]
