"""Commands that only look at threads."""

import click

from eca.commands.options import json_option, thread_argument


@click.command()
@json_option
def threads(as_json: bool) -> None:
    """List the threads."""
    from eca.engine.engine import Engine
    from eca.terminal import reports

    with Engine() as engine:
        reports.present(engine.threads(), reports.threads, as_json=as_json)


@click.command()
@thread_argument
@json_option
def show(thread: str, as_json: bool) -> None:
    """Show a thread's state, todos and usage, and what it waits for."""
    from eca.engine.engine import Engine
    from eca.terminal import reports

    with Engine() as engine:
        reports.present(engine.show(thread), reports.details, as_json=as_json)


@click.command()
@thread_argument
@json_option
def history(thread: str, as_json: bool) -> None:
    """Show a thread's checkpoints: what each node did, its evidence, and why the graph went on as it did."""
    from eca.engine.engine import Engine
    from eca.terminal import reports

    with Engine() as engine:
        reports.present(engine.history(thread), reports.history, as_json=as_json)
