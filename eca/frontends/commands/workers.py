"""Commands for running threads on workers: submit, worker and cancel."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from eca.frontends.commands.options import endpoint_options, run_options, split_options, thread_argument
from eca.frontends.commands.shared import open_engine, read_task_and_items, warn

if TYPE_CHECKING:
    from eca.engine.engine import Engine


@click.command()
@click.argument("task")
@click.option("--repo", required=True, metavar="GIT_URL", help="The repository that the workers clone.")
@click.option("--ref", metavar="REF", help="A branch, tag or commit.  [default: the default branch]")
@click.option("--thread", metavar="ID", help="A name for the new thread.")
@split_options
@run_options
def submit(task: str, repo: str, ref: str | None, thread: str | None, as_json: bool, **flags: Any) -> None:
    """Queue a task for the workers, and print its thread's id.

    Stdin is read in the same way as for `run`. A worker cannot see this machine's files, so -C, --trace and --env-file
    are refused. So is --provider, which each worker sets for itself.
    """
    from eca.engine.args import RunArgs
    from eca.engine.repository import Repository
    from eca.frontends.terminal.escaping import json_text

    source, text = Repository.of(repo, ref), read_task_and_items(task, flags)
    with (
        _shared_engine() as engine,
        engine.session(thread, RunArgs.of(flags), lambda _: None) as session,
    ):
        result = session.start(text, source=source)
    if source.had_credentials:
        warn("The credentials in --repo were dropped. Workers use their own git credentials.")
    print(json_text(result) if as_json else result.thread)


@click.command()
@click.option(
    "--concurrency", type=click.IntRange(1, 1000), default=4, show_default=True, help="Threads to run at once."
)
@click.option(
    "--workdir",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for workspaces.  [default: ECA_HOME with -work added]",
)
@click.option(
    "--takeover-after",
    type=click.FloatRange(1),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="Take over a worker's threads after it has been silent for this long.",
)
@endpoint_options
def worker(concurrency: int, workdir: Path | None, takeover_after: float, **flags: Any) -> None:
    """Run queued threads, until SIGTERM or Ctrl-C."""
    import asyncio

    from eca.core.files import digest
    from eca.engine.args import RunArgs
    from eca.engine.setup import check_workspace, resolve_settings
    from eca.frontends.terminal.escaping import printable

    def log(text: str) -> None:
        print(time.strftime("%Y-%m-%d %H:%M:%S"), printable(text), file=sys.stderr, flush=True)

    with _shared_engine() as engine:
        from eca.workers.worker import Worker

        home, args = engine.home, RunArgs.of(flags)
        resolve_settings(home, home.path, args.flags)
        folder = check_workspace(workdir or home.work, home)
        # Each database gets its own subfolder, so that its workers may delete anything in there.
        folder /= f"eca-{digest(engine.store.database.name.encode())[:8]}"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        asyncio.run(Worker(engine, args, folder, concurrency, takeover_after, log).serve())


@click.command()
@thread_argument
def cancel(thread: str) -> None:
    """Stop a queued or running thread, as Ctrl-C would. `eca resume` continues the thread."""
    with open_engine() as engine:
        engine.stop(thread)
        deadline = time.monotonic() + 15
        while (is_running := engine.store.is_in_use(thread)) and time.monotonic() < deadline:
            time.sleep(0.1)
    state = "has been told to stop" if is_running else "is stopped"
    print(f"Thread {thread} {state}. To continue it, run: eca resume {thread}")


def _shared_engine() -> "Engine":
    """Open the engine on the PostgreSQL database that the workers share. Raises UsageError if none is set."""
    from eca.core.errors import UsageError
    from eca.core.home import Home

    if not Home().database_url:
        raise UsageError(
            "Workers share a PostgreSQL database. Set ECA_DATABASE_URL=postgresql://USER:PASSWORD@HOST/NAME."
        )
    return open_engine()
