"""Commands on a project's memory."""

import json
from pathlib import Path

import click

from eca.frontends.commands.completion import thread_ids
from eca.frontends.commands.options import json_option, project_option
from eca.frontends.commands.shared import open_engine

_thread_option = click.option(
    "--thread", metavar="ID", shell_complete=thread_ids, help="[default: the one last used in the folder]"
)
_name_argument = click.argument("name", metavar="ID|KEY")


@click.group()
def memory() -> None:
    """Look through and correct what eca remembers of a project."""


@memory.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--budget", type=click.IntRange(1), default=3600, show_default=True, help="Characters to return.")
@_thread_option
@project_option
@json_option
def search(query: tuple[str, ...], budget: int, thread: str | None, project: Path, as_json: bool) -> None:
    """Search the facts and a thread, and show each score by signal."""
    from eca.frontends.terminal import memories, reports

    with open_engine() as engine:
        found = engine.memories(project, thread)
        items = found.search(" ".join(query), budget)
        reports.present(items, lambda items: memories.found(items, found.thread), as_json=as_json)


@memory.command("list")
@click.option("--all", "superseded", is_flag=True, help="Include those that a newer one has superseded.")
@_thread_option
@project_option
@json_option
def list_(superseded: bool, thread: str | None, project: Path, as_json: bool) -> None:
    """List the facts."""
    from eca.frontends.terminal import memories, reports

    with open_engine() as engine:
        reports.present(engine.memories(project, thread).facts(superseded=superseded), memories.facts, as_json=as_json)


@memory.command()
@click.argument("text", nargs=-1, required=True)
@click.option("--key", default="", help="A short name. It supersedes the fact with this key, or this id.")
@_thread_option
@project_option
@json_option
def add(text: tuple[str, ...], key: str, thread: str | None, project: Path, as_json: bool) -> None:
    """Add a fact, with your word as its source."""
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
        reports.present(engine.memories(project, thread).show(name), memories.traced, as_json=as_json)


@memory.command()
@_name_argument
@_thread_option
@project_option
def forget(name: str, thread: str | None, project: Path) -> None:
    """Delete a fact, and the older ones that it superseded."""
    with open_engine() as engine:
        print(f"Forgot {', '.join(engine.memories(project, thread).forget(name))}.")


@memory.command()
@click.option("--format", "form", type=click.Choice(["jsonl", "mermaid"]), default="jsonl", show_default=True)
@_thread_option
@project_option
def export(form: str, thread: str | None, project: Path) -> None:
    """Print the memory, or draw a thread's tasks.

    JSON Lines has the project's facts and retrievals, and the thread's task nodes, claims and entities.
    """
    with open_engine() as engine:
        found = engine.memories(project, thread)
        for text in [found.task_map()] if form == "mermaid" else map(json.dumps, found.export()):
            click.echo(text.encode())
