"""What several commands share."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from eca.engine.loading import quick_imports
from eca.frontends.commands.completion import agent_names, thread_ids

if TYPE_CHECKING:
    from eca.engine.engine import Engine

F = TypeVar("F", bound=Callable[..., Any])

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)

thread_argument = click.argument("thread", metavar="ID", shell_complete=thread_ids)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
harness_option = click.option("--harness", metavar="NAME|FILE", help="The prompts, tools and limits to run with.")
project_option = click.option("-C", "project", type=FOLDER, default=".", metavar="DIR", help="The project's folder.")


def warn(text: str) -> None:
    from eca.frontends.terminal.escaping import printable

    print(f"Warning: {printable(text)}", file=sys.stderr)


def read_task(task: str) -> str:
    """The whole task: all of stdin if TASK is `-`, or else TASK and then any text that is piped in."""
    from eca.core.text import decode
    from eca.frontends.commands import stdin

    if task == "-":
        return stdin.read_all()
    task = decode(task.encode(errors="surrogateescape"), "the task")
    piped = stdin.read_piped(warn).rstrip().lstrip("\n")
    return f"{task}\n\n<stdin>\n{piped}\n</stdin>" if piped else task


def open_engine() -> "Engine":
    with quick_imports():
        from eca.engine.engine import Engine
    return Engine(warn=warn)


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorate in reversed(decorators):
            function = decorate(function)
        return function

    return apply


endpoint_options = together(
    click.option("--model", metavar="NAME", help="The model.  [env: ECA_MODEL]"),
    click.option("--base-url", metavar="URL", help="Any OpenAI-compatible endpoint.  [env: ECA_BASE_URL]"),
    click.option(
        "--api",
        type=click.Choice(["chat", "responses"], case_sensitive=False),
        help="The protocol.  [default: responses for OpenAI's own endpoint, else chat]",
    ),
    click.option("--stream/--no-stream", default=None, help="Whether replies are streamed.  [default: stream]"),
    click.option(
        "--env-file",
        type=click.Path(exists=True, dir_okay=False, resolve_path=True),
        help="Read the model, endpoint and key from this file.",
    ),
)

budget_options = together(
    click.option("--max-steps", type=click.IntRange(1), metavar="N", help="Model requests a task.  [default: 200]"),
    click.option("--max-tokens", type=click.IntRange(1), metavar="N", help="Tokens a task, in and out."),
    click.option("--max-cost", type=click.FloatRange(0, min_open=True), metavar="USD", help="Cost a task."),
    click.option(
        "--context-window",
        type=click.IntRange(1),
        metavar="TOKENS",
        help="The model's window.  [default: learned from the first overflow]",
    ),
)

thread_options = together(
    click.option(
        "--mode",
        type=click.Choice(["code", "plan", "chat"], case_sensitive=False),
        help="code changes files; plan does so only in approved phases; chat never does.  [default: code]",
    ),
    click.option("--yes/--no-yes", "-y", default=None, help="Approve phases and calls without asking."),
    click.option("--verify", metavar="CMD", help="The check that must pass before the task is done."),
    click.option("--allow", metavar="RULE", multiple=True, help="Allow commands that begin with these words."),
    click.option("--deny", metavar="RULE", multiple=True, help="Refuse commands that begin with these words."),
    click.option("--sandbox/--no-sandbox", default=None, help="Run commands confined by bubblewrap, and so unasked."),
    budget_options,
    click.option(
        "--agent", metavar="NAME", shell_complete=agent_names, help="A custom agent to work as, or `default`."
    ),
    harness_option,
    endpoint_options,
    click.option("-C", "workspace", type=FOLDER, metavar="DIR", help="The workspace.  [default: this folder]"),
)

run_options = together(
    thread_options,
    click.option("--setup", metavar="CMD", help="What a worker runs in each new workspace, to rebuild ignored files."),
    click.option(
        "--trace", type=click.Path(dir_okay=False, path_type=Path), help="Add spans and policy events to this file."
    ),
    click.option("--json", "as_json", is_flag=True, help="Print events as JSON Lines, and never prompt."),
)
