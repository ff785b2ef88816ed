"""The `eca memory` commands, which read and edit a project's memory."""

import json
from pathlib import Path

import click

from eca.frontends.commands.completion import thread_ids
from eca.frontends.commands.options import json_option, project_option
from eca.frontends.commands.shared import open_engine

_thread_option = click.option(
    "--thread", metavar="ID", shell_complete=thread_ids, help="The thread.  [default: the one last used in the folder]"
)
_name_argument = click.argument("name", metavar="ID|KEY")


@click.group()
def memory() -> None:
    """Inspect and correct what eca remembers about a project."""


@memory.command()
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--budget", type=click.IntRange(1), default=3600, show_default=True, help="The most characters to return."
)
@_thread_option
@project_option
@json_option
def search(query: tuple[str, ...], budget: int, thread: str | None, project: Path, as_json: bool) -> None:
    """Search the project's facts and a thread. Each result's score is broken down by ranking signal."""
    from eca.frontends.terminal import memories, reports

    with open_engine() as engine:
        remembered = engine.memories(project, thread)
        items = remembered.search(" ".join(query), budget)
        reports.present(items, lambda items: memories.search_results(items, remembered.thread), as_json=as_json)


@memory.command("list")
@click.option("--all", "superseded", is_flag=True, help="Include facts that a newer fact has superseded.")
@_thread_option
@project_option
@json_option
def list_(superseded: bool, thread: str | None, project: Path, as_json: bool) -> None:
    """List the project's facts."""
    from eca.frontends.terminal import memories, reports

    with open_engine() as engine:
        reports.present(engine.memories(project, thread).facts(superseded=superseded), memories.facts, as_json=as_json)


@memory.command()
@click.argument("text", nargs=-1, required=True)
@click.option("--key", default="", help="A short name. The new fact supersedes any fact with this key or id.")
@_thread_option
@project_option
@json_option
def add(text: tuple[str, ...], key: str, thread: str | None, project: Path, as_json: bool) -> None:
    """Add a fact, with you as its source."""
    from eca.frontends.terminal import memories, reports

    with open_engine() as engine:
        fact = engine.memories(project, thread).add(" ".join(text), key)
        reports.present(fact, lambda fact: memories.facts([fact]), as_json=as_json)


@memory.command()
@_name_argument
@_thread_option
@project_option
@json_option
def show(name: str, thread: str | None, project: Path, as_json: bool) -> None:
    """Show a fact with the text of its sources."""
    from eca.frontends.terminal import memories, reports

    with open_engine() as engine:
        reports.present(engine.memories(project, thread).show(name), memories.fact_with_sources, as_json=as_json)


@memory.command()
@_name_argument
@_thread_option
@project_option
def forget(name: str, thread: str | None, project: Path) -> None:
    """Delete a fact, and the older facts that it superseded."""
    with open_engine() as engine:
        print(f"Forgot {', '.join(engine.memories(project, thread).forget(name))}.")


@memory.command()
@click.option("--format", "form", type=click.Choice(["jsonl", "mermaid"]), default="jsonl", show_default=True)
@_thread_option
@project_option
def export(form: str, thread: str | None, project: Path) -> None:
    """Print the memory as JSON Lines, or a thread's tasks as a diagram.

    The JSON Lines hold the project's facts and retrievals, and the thread's task nodes, claims and entities.
    """
    with open_engine() as engine:
        remembered = engine.memories(project, thread)
        for text in [remembered.task_map()] if form == "mermaid" else map(json.dumps, remembered.export()):
            click.echo(text.encode())
