"""Tab completion for the user's shell."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
def completion(shell: str) -> None:
    """Print the tab completion script for a shell.

    For bash, put this in ~/.bashrc: eval "$(eca completion bash)"
    """
    from click.shell_completion import shell_complete

    shell_complete(click.get_current_context().find_root().command, {}, "eca", "_ECA_COMPLETE", f"{shell}_source")


def thread_ids(context: click.Context, parameter: click.Parameter, typed: str) -> list["CompletionItem"]:
    """Complete a thread id, listing the newest threads first."""
    from click.shell_completion import CompletionItem

    from eca.checkpoints.store import Store
    from eca.core.errors import EcaError
    from eca.core.home import Home
    from eca.frontends.terminal.escaping import printable

    try:
        with closing(Store(Home())) as store:
            threads = store.threads.all()
    except EcaError:
        return []  # the command itself will report the error
    return [CompletionItem(each.id, help=printable(each.title)) for each in threads[::-1] if each.id.startswith(typed)]


def agent_names(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    """Complete the name of a custom agent."""
    from eca.config.agent_store import AgentStore
    from eca.core.home import Home

    stored = AgentStore(Home(), Path.cwd()).all()
    return [each.name for each in stored if each.agent and each.name.lower().startswith(typed.lower())]


def workflow_names(context: click.Context, parameter: click.Parameter, typed: str) -> list["CompletionItem"]:
    """Complete the name of a workflow or, if none matches, of a file."""
    from click.shell_completion import CompletionItem

    from eca.core.home import Home
    from eca.workflows.library import Library

    names = {each.name for each in Library(Home(), Path.cwd()).files() if each.name.startswith(typed)}
    return [*map(CompletionItem, sorted(names))] or [CompletionItem(typed, type="file")]
