"""The `eca graph` command, which draws the graph."""

from importlib import import_module
from pathlib import Path

import click

from eca.frontends.commands.completion import thread_ids, workflow_names


@click.command()
@click.argument("thread", metavar="[ID]", required=False, shell_complete=thread_ids)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "mermaid", "dot", "svg"], case_sensitive=False),
    default="text",
    show_default=True,
    help="The output format.",
)
@click.option("--workflow", metavar="NAME|FILE", shell_complete=workflow_names, help="Draw this workflow's graph.")
def graph(thread: str | None, form: str, workflow: str | None) -> None:
    """Draw the graph. Given a thread's ID, also mark the path that the thread took and its current node."""
    from eca.graph.agent import AGENT

    drawn, history, children = AGENT, None, []
    if workflow is not None:
        if thread is not None:
            raise click.UsageError("Give either a thread's ID or --workflow.")
        from eca.frontends.commands.workflows import find_file
        from eca.workflows.graph import graph_for
        from eca.workflows.reading import read_workflow

        drawn = graph_for(read_workflow(find_file(workflow, Path())))
    elif thread is not None:
        from eca.engine.engine import Engine

        with Engine() as engine:
            drawn, history = engine.graph(thread), engine.path_taken(thread)
            children = [
                (each.id, each.status) for each in engine.threads() if each.parent == thread and each.relation != "fork"
            ]

    # These imports load LangGraph, which is slow. They come late so that a mistyped id fails at once.
    from eca.graph.drawing.diagram import Diagram
    from eca.graph.drawing.trail import Trail

    diagram = Diagram.of(drawn, Trail.of(thread, history, children) if thread and history else None)
    lines = import_module(f"eca.graph.drawing.{form}").draw(diagram)
    click.echo("\n".join(lines).encode())  # always UTF-8, which the programs that read these formats expect
