"""The command that draws the graph."""

from importlib import import_module

import click

from eca.frontends.commands.completion import thread_ids


@click.command()
@click.argument("thread", metavar="[ID]", required=False, shell_complete=thread_ids)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "mermaid", "dot", "svg"], case_sensitive=False),
    default="text",
    show_default=True,
    help="What to print.",
)
def graph(thread: str | None, form: str) -> None:
    """Draw the graph. With a thread, mark the path it took and where it stands."""
    from eca.graph.agent import AGENT

    drawn, history = AGENT, None
    if thread is not None:
        from eca.engine.engine import Engine

        with Engine() as engine:
            drawn, history = engine.graph(thread), engine.history(thread)

    # These load LangGraph, which a mistyped id should not wait for.
    from eca.graph.drawing.diagram import Diagram
    from eca.graph.drawing.trail import Trail

    diagram = Diagram.of(drawn, Trail.of(thread, history) if thread and history else None)
    lines = import_module(f"eca.graph.drawing.{form}").draw(diagram)
    click.echo("\n".join(lines).encode())  # UTF-8 whatever the locale, as the formats' readers expect
