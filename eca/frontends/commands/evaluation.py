"""The commands that make a suite of tasks, and score eca on one."""

import json
import shlex
import sys
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from eca.frontends.commands.options import FOLDER, budget_options, endpoint_options, flags, harness_option, json_option
from eca.frontends.commands.shared import open_engine, warn

if TYPE_CHECKING:
    from eca.core.errors import EcaError
    from eca.evaluation.results import Trial

# The settings that can change a score, and so are recorded with the results.
_SCORE_SETTINGS = {"sandbox", "max_steps", "max_tokens", "max_cost", "context_window"}


@click.command("eval")
@click.argument("name", metavar="SUITE")
@harness_option
@flags(["workflow", "inputs", "attempts"])
@click.option("--jobs", "-j", type=click.IntRange(1, 64), default=4, show_default=True, help="Tasks to run at once.")
@click.option("--repeat", type=click.IntRange(1, 100), default=1, show_default=True, help="Trials of each task.")
@click.option("--task", "only", metavar="NAME", multiple=True, help="Run only this task. May be repeated.")
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="The output folder.  [default: under eca-evals/]"
)
@click.option(
    "--repos",
    default="https://github.com/{repo}.git",
    show_default=True,
    help="Where to fetch SWE-bench's repositories from.",
)
@click.option("--sandbox/--no-sandbox", default=None, help="Run commands inside a bubblewrap sandbox.")
@budget_options
@endpoint_options
@json_option
def eval(
    name: str,
    harness: str | None,
    jobs: int,
    repeat: int,
    only: tuple[str, ...],
    out: Path | None,
    repos: str,
    as_json: bool,
    **given: Any,
) -> None:
    """Score a model, a harness or a workflow with tests that the agent never sees.

    SUITE is `starter`, a folder of tasks, or a file of SWE-bench records. The model's commands need no approval. To
    continue a run that was stopped, run the same command again.
    """
    from eca.config.manifests import Manifests
    from eca.core.errors import UsageError, suggest
    from eca.engine.args import RunArgs
    from eca.engine.setup import check_endpoint, check_workspace, resolve_settings
    from eca.evaluation.report import Summary
    from eca.evaluation.results import MeasuredHarness, Results
    from eca.evaluation.runner import Evaluation, RunFolder, conditions_hash, process_options
    from eca.evaluation.suites import load_suite
    from eca.frontends.terminal import harnesses, pieces, reports
    from eca.frontends.terminal.escaping import printable
    from eca.workflows.library import Library

    suite, args = load_suite(name), RunArgs.of(given | {"yes": True, "verify": "", "tests": ""})
    for task in set(only) - suite.tasks.keys():
        raise UsageError(f"The suite {suite.name} has no task {task!r}.{suggest(task, suite.tasks)}")
    with open_engine() as engine:
        # Each task is its own project, so the current folder's settings are not used.
        check_endpoint(settings := resolve_settings(engine.home, engine.home.path, args.flags), engine.home)
        args.flags["model"], args.flags["sandbox"] = settings.model, settings.sandbox
        chosen = Manifests(engine.home, Path.cwd()).load(harness or settings.harness)
        workflow = Library(engine.home, Path.cwd()).find(args.workflow).resolve() if args.workflow else None
        args = replace(args, harness=chosen, workflow=str(workflow) if workflow else None)
        conditions = Results(
            suite=suite.name,
            suite_hash=suite.hash,
            model=settings.model,
            options=settings.model_dump(include=_SCORE_SETTINGS, exclude_defaults=True) | process_options(args),
            harness=MeasuredHarness(**chosen.identity),
            began=datetime.now(UTC),
        )
        path = out or Path("eca-evals", f"{suite.name}-{Path(chosen.id).name}-{conditions_hash(conditions)}")
        folder = RunFolder(check_workspace(path, engine.home))
        args.flags["hide"] = sorted(map(str, {*suite.answers, folder.path}))
        if not settings.sandbox:
            warn("The model's commands run as your user, without approval. Add --sandbox to confine them.")
        print(printable(f"Working in {path}. If the run stops, repeat this command to continue."), file=sys.stderr)
        wanted = [(task, attempt + 1) for attempt in range(repeat) for task in only or suite.tasks]
        evaluation = Evaluation(engine, suite, args, folder, settings.secret, repos)
        _show_progress(evaluation.run(conditions, wanted, jobs), len(wanted))

    results, missing = folder.results()
    summary, predictions = Summary.of(results.trials), path / "predictions.jsonl"
    if as_json:
        report = {"folder": str(folder.path), "unfinished": missing, "summary": summary.model_dump()}
        print(json.dumps(report | results.model_dump(mode="json"), indent=2))
    else:
        next_action = (
            f"Predictions: {predictions}"
            if predictions.exists()
            else f"To archive the results: eca harness record {shlex.quote(str(path))}"
        )
        next_action = f"{missing} did not finish. Run the same command again." if missing else next_action
        title = ", ".join(
            [f"{chosen.id} on {suite.name}", *(" ".join(map(str, each)) for each in process_options(args).items())]
        )
        reports.show([pieces.line(title), *harnesses.summary(summary), pieces.line(next_action)])
    sys.exit(1 if missing else 0)


@click.command("make-suite")
@click.argument("repository", metavar="REPO", type=FOLDER)
@click.option("--tests", metavar="CMD", required=True, help="The command that runs the project's tests.")
@click.option(
    "--out", metavar="DIR", required=True, type=click.Path(file_okay=False, path_type=Path), help="The suite's folder."
)
@click.option("--count", type=click.IntRange(1, 1000), default=20, show_default=True, help="Tasks to make.")
def make_suite(repository: Path, tests: str, out: Path, count: int) -> None:
    """Make a suite for `eca eval` from a repository's history.

    Each task is a commit whose tests fail before it and pass after it. To continue, run the same command again.
    """
    from eca.config.flags import Flags
    from eca.core import text
    from eca.core.errors import EcaError
    from eca.core.home import Home
    from eca.engine.setup import resolve_settings
    from eca.evaluation.history.making import SuiteMaker
    from eca.evaluation.scoring import Scorer
    from eca.frontends.terminal import harnesses, pieces, reports

    home, output = Home(), ""
    maker = SuiteMaker(
        repository.resolve(), tests, out, Scorer(home, resolve_settings(home, home.path, Flags()).secret)
    )
    print("Each commit takes three runs of the tests. If this stops, repeat it to continue.", file=sys.stderr)
    for tried in maker.make(count):
        reports.show([harnesses.tried_commit(tried)])
        output = output or tried.output
    if not (made := len(maker.files())):
        raise EcaError(
            "No commit changes both code and tests, says what it does, and has tests that pass only with it. "
            "Check --tests, and that it loads the code of the folder that it runs in. A shallow clone lacks history."
            + (f"\nThe tests printed:\n{output}" if output else "")
        )
    shortfall = f", as no more of the {count} could be found" if made < count else ""
    summary = (
        f"{out} has {text.count(made, 'task')}{shortfall}. Read their texts, and run: eca eval {shlex.quote(str(out))}"
    )
    reports.show([pieces.line(summary)])


def _show_progress(trials: Generator["Trial | EcaError", None, None], total: int) -> None:
    """Print each trial as it ends, above a progress bar."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    from eca.frontends.terminal import harnesses, pieces

    console = pieces.console(sys.stderr)
    with (
        closing(trials),
        Progress(BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), console=console, transient=True) as bar,
    ):
        for each in bar.track(trials, total):
            console.print(
                pieces.line(("Error: ", "red"), str(each)) if isinstance(each, Exception) else harnesses.trial(each)
            )
