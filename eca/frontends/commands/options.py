"""The arguments and options that several commands share."""

from collections.abc import Callable, Iterable
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

import click

from eca.config.flags import BudgetFlags, EndpointFlags, Options, ThreadFlags
from eca.frontends.commands.completion import agent_names, thread_ids, workflow_names

F = TypeVar("F", bound=Callable[..., Any])

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_HINTS = get_type_hints(Options, include_extras=True)
_TYPES: dict[object, click.ParamType[Any]] = {
    int: click.IntRange(1),
    float: click.FloatRange(0, min_open=True),
    "folder": FOLDER,
    "file": click.Path(exists=True, dir_okay=False),
    "new file": click.Path(dir_okay=False),
}


def combine(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Combine several decorators into one. Options are listed in the order given."""

    def apply(function: F) -> F:
        for decorate in reversed(decorators):
            function = decorate(function)
        return function

    return apply


def flags(names: Iterable[str]) -> Callable[[F], F]:
    """Return a decorator that adds the command-line flags for these keys of `Options`."""
    return combine(*map(_flag, names))


def _flag(name: str) -> Callable[[Any], Any]:
    """Build the click option for one key of `Options`, from its type and its `Flag` annotation."""
    kind, flag = get_args(_HINTS[name])
    dashed = name.replace("_", "-")
    is_choice = get_origin(kind) is Literal
    return click.option(
        *flag.names or [f"--{dashed}/--no-{dashed}" if kind is bool else f"--{dashed}"],
        name,
        type=click.Choice(get_args(kind), case_sensitive=False) if is_choice else _TYPES.get(flag.path or kind),
        is_flag=kind is bool or None,
        multiple=all(
            get_origin(each) in (list, dict) for each in (get_args(kind) if get_origin(kind) is UnionType else [kind])
        ),
        default=None,
        metavar=flag.metavar,
        help=flag.help,
        shell_complete={"agent": agent_names, "workflow": workflow_names}.get(name),
    )


thread_argument = click.argument("thread", metavar="ID", shell_complete=thread_ids)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
project_option = click.option("-C", "project", type=FOLDER, default=".", metavar="DIR", help="The project's folder.")
harness_option = _flag("harness")
endpoint_options = combine(flags(EndpointFlags.__annotations__))
budget_options = combine(flags(BudgetFlags.__annotations__))
thread_options = combine(flags(ThreadFlags.__annotations__))
split_options = combine(flags(["attach", "attempts", "each", "commit", "workflow", "inputs"]))
run_options = combine(
    thread_options,
    flags(["break_before", "no_break", "trace"]),
    click.option("--json", "as_json", is_flag=True, help="Print events as JSON Lines, and never prompt."),
)
