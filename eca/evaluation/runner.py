"""Runs a suite. All progress is stored in the run's folder and threads, so running the suite again resumes it."""

import json
import os
import re
import secrets
import shutil
import time
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from operator import methodcaller
from pathlib import Path
from threading import Event

from eca.checkpoints.in_flight import InFlight
from eca.core.errors import EcaError, UsageError
from eca.core.events import Stopped
from eca.core.files import digest, replace_file
from eca.core.locks import holding
from eca.core.records import Reply
from eca.core.state import Status, Waiting
from eca.engine.args import RunArgs
from eca.engine.background import Background, interrupt_all
from eca.engine.engine import Engine
from eca.engine.session import Action, Session
from eca.evaluation.archive import read_json
from eca.evaluation.history.task import CommitTask
from eca.evaluation.results import Results, Trial
from eca.evaluation.scoring import Scorer
from eca.evaluation.suites import ScoredTask, Suite
from eca.processes.jobs import Jobs
from eca.workflows.reading import read_workflow

UNATTENDED_ANSWER = "Nobody is here to answer. Decide for yourself, and go on."


class EvaluationPlan(Results):
    """The content of plan.json: the conditions of a run and the trials that it must run. `trials` stays empty."""

    wanted: list[tuple[str, int]]  # the task name and attempt number of each trial
    prefix: str  # the start of the id of each thread in this run


@dataclass(frozen=True)
class RunFolder:
    """The output folder of one evaluation run."""

    path: Path

    @property
    def plan(self) -> Path:
        return self.path / "plan.json"

    def file(self, task: str, attempt: int, suffix: str) -> Path:
        return self.path / "trials" / f"{task}.{attempt}{suffix}"

    def results(self) -> tuple[Results, int]:
        """Return the results so far, and the number of trials that are still missing."""
        plan = read_json(self.plan, EvaluationPlan)
        files = [self.file(*each, ".json") for each in plan.wanted]
        trials = [read_json(file, Trial) for file in files if file.exists()]
        return Results.model_validate(plan.model_dump() | {"trials": trials}), len(files) - len(trials)


@dataclass
class Evaluation:
    """One run of a suite under one set of conditions."""

    engine: Engine
    suite: Suite
    args: RunArgs  # with which each trial starts
    folder: RunFolder
    secret: str
    repositories: str
    # The output of the hidden tests reveals them, so it is kept in memory while any thread of the run is working.
    _logs: dict[Path, str] = field(default_factory=dict)

    def run(
        self, conditions: Results, wanted: list[tuple[str, int]], jobs: int
    ) -> Generator[Trial | EcaError, None, None]:
        """Run the wanted trials, `jobs` at a time. Yields each trial as it ends, or the error that stopped it."""
        (self.folder.path / "trials").mkdir(parents=True, exist_ok=True)
        with holding(self.folder.path / "lock", busy=f"Another eca is evaluating in {self.folder.path}. Wait for it."):
            plan, stopping = self._write_plan(conditions, wanted), Event()
            with self._hiding_logs(), ThreadPoolExecutor(jobs) as pool:
                futures = [pool.submit(self._run_trial, plan, task, attempt, stopping) for task, attempt in plan.wanted]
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
    def _hiding_logs(self) -> Iterator[None]:
        """Move the hidden tests' logs from disk into memory, and write them back on exit."""
        try:
            for file in self.folder.path.glob("trials/*.log"):
                self._logs[file] = file.read_text(encoding="utf-8")
                file.unlink()
            yield
        finally:
            for file, output in self._logs.items():
                file.write_text(output, encoding="utf-8")

    def _write_plan(self, conditions: Results, wanted: list[tuple[str, int]]) -> EvaluationPlan:
        """Write plan.json, merged with the plan of an earlier run in the same folder."""
        plan = EvaluationPlan(**dict(conditions), wanted=wanted, prefix=f"eval-{secrets.token_hex(3)}")
        if self.folder.plan.exists():
            earlier = read_json(self.folder.plan, EvaluationPlan)
            if conditions_hash(earlier) != conditions_hash(plan):
                raise UsageError(
                    f"{self.folder.path} holds a run with another suite, harness, model or flags. Use another --out."
                )
            plan = earlier.model_copy(update={"wanted": list(dict.fromkeys([*earlier.wanted, *wanted]))})
        replace_file(self.folder.plan, plan.model_dump_json(indent=2).encode(), 0o644)
        return plan

    def _run_trial(self, plan: EvaluationPlan, name: str, attempt: int, stopping: Event) -> Trial | EcaError:
        """Run and score one trial, or load its result if it has already finished."""
        file = self.folder.file(name, attempt, ".json")
        task, thread = self.suite.tasks[name], f"{plan.prefix}-{plan.wanted.index((name, attempt)) + 1}"
        workspace = self.folder.path / "work" / f"{name}.{attempt}"
        try:
            if file.exists():
                if isinstance(task, ScoredTask) and file.with_suffix(".log") not in self._logs and workspace.is_dir():
                    self._score(task, workspace, file)  # score again to rebuild the log, which a kill lost
                return read_json(file, Trial)
            result = self._run_thread(name, thread, workspace, stopping)
            trial = Trial(task=name, attempt=attempt, passed=None, status=result.status, thread=thread)
            trial.steps, trial.tokens, trial.cost = self._requests(thread), result.usage.tokens, result.usage.cost
            trial.proof = result.proof.level if result.proof else ""
            self.folder.file(name, attempt, ".diff").write_bytes(self.engine.diff(thread).patch)
            if isinstance(task, ScoredTask):
                trial.passed = self._score(task, workspace, file)
            replace_file(file, trial.model_dump_json(indent=2).encode(), 0o644)
        except (EcaError, OSError) as error:
            return EcaError(f"{name}: {error}")
        return trial

    def _requests(self, thread: str) -> int:
        """The model requests of a thread and of its children."""
        store = self.engine.store
        own = len(list(store.branch(store.steps.head(thread).state).latest(Reply)))
        return own + sum(self._requests(child.id) for child in store.threads.children(thread))

    def _score(self, task: ScoredTask, workspace: Path, trial_file: Path) -> bool:
        check = task.score(workspace, Scorer(self.engine.home, self.secret, self.args.flags.get("sandbox", False)))
        self._logs[trial_file.with_suffix(".log")] = check.output
        if missing := check.exit_code == 127 and re.match(r"bash: .*?([\w.+-]+): command not found", check.output):
            raise EcaError(f"The check needs `{missing[1]}`, which is not found. Install it, or correct the task.")
        return check.passed

    def _run_thread(self, name: str, thread: str, workspace: Path, stopping: Event) -> Stopped:
        """Start or resume a trial's thread, and run it to its end.

        A provider's failure says nothing about the harness, so it raises EcaError: the trial stays unfinished and does
        not count as failed.
        """
        engine, task = self.engine, self.suite.tasks[name]

        def drive(action: Action, args: RunArgs) -> Stopped:
            if stopping.is_set():
                raise EcaError("The trial was interrupted.")
            variables = task.variables(workspace) if isinstance(task, CommitTask) else {}
            return Background(engine.home, thread, args, partial(_with_variables, variables, action)).result()

        while engine.store.is_in_use(thread) and not stopping.wait(0.2):
            pass  # the thread's process is still running from an evaluation that was killed
        if engine.store.threads.find(thread) and self._had_command_stopped(thread):
            engine.collect_garbage([thread], None)
        if engine.store.threads.find(thread):
            result = drive(Session.resume, RunArgs(self.args.flags))
        else:
            shutil.rmtree(workspace, ignore_errors=True)
            workspace.mkdir(parents=True)
            task.prepare(workspace, self.repositories)
            result = drive(methodcaller("start", task.task), replace(self.args, workspace=workspace))
        while result.waiting:
            result = drive(_unattended_answer(result.waiting), RunArgs(self.args.flags, child=result.waiting.thread))
        self.engine.stop_processes(result.thread)
        if result.status in (Status.ERROR, Status.INTERRUPTED):
            raise EcaError(" ".join(result.warnings) or "The trial was interrupted.")
        return result

    def _had_command_stopped(self, thread: str) -> bool:
        """Whether Ctrl-C stopped one of the thread's commands.

        The stopped command would count against the harness, so such a trial starts again from the beginning.
        """
        store = self.engine.store
        in_flight = InFlight.after(store.steps.head(thread).state.head, store.log)
        jobs = Jobs(store.home.jobs(thread), {})
        if (intent := in_flight.open_intent) and intent.job and jobs.has_started(intent.job):
            return jobs.wait(intent.job, lambda text: None).ending in ("stopped", "unknown")
        return bool(in_flight.evidence and in_flight.evidence.ending in ("stopped", "unknown"))

    def _write_predictions(self, plan: EvaluationPlan) -> None:
        """Write predictions.jsonl for SWE-bench. It accepts one patch per instance, so only first attempts count."""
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


def _unattended_answer(waiting: Waiting) -> Action:
    """A workflow's gate is approved, and a stage's command with an unknown outcome is run again."""
    if waiting.gate:
        return Session.approve
    if waiting.kind == "question":
        return methodcaller("answer", "retry" if "retry" in waiting.options else UNATTENDED_ANSWER)
    return methodcaller("reject", UNATTENDED_ANSWER)


def _with_variables(variables: dict[str, str], action: Action, session: Session) -> Stopped:
    """This runs in the trial's own process."""
    os.environ.update(variables)
    return action(session)


def process_options(args: RunArgs) -> dict[str, bool | float | str]:
    """The workflow and the attempts of a run, as they are recorded with its results."""
    if args.workflow:
        if args.attempts > 1:
            raise UsageError("In a workflow, `attempts` is a key of a stage. Put it in the file.")
        content = read_workflow(path := Path(args.workflow)).model_dump_json() + json.dumps(args.inputs, sort_keys=True)
        return {"workflow": f"{path.stem} {digest(content.encode())[:6]}"}
    return {"attempts": str(args.attempts)} if args.attempts > 1 else {}


def conditions_hash(results: Results) -> str:
    """Return a short hash of what must match for two runs to share a folder: suite, model, options and harness."""
    conditions = (
        results.model_dump_json(include={"suite", "suite_hash", "model", "options"}) + results.harness.genes_hash
    )
    return digest(conditions.encode())[:6]
