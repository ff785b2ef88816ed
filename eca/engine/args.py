"""What a front end passes to the engine for one run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from threading import Event
from typing import Any, Self, cast

from pydantic import TypeAdapter, ValidationError

from eca.config.flags import EndpointFlags, Flags, Options
from eca.config.harness import Harness
from eca.core.errors import UsageError, describe_errors, suggest
from eca.core.files import expand_home
from eca.core.text import decode, valid_unicode

_MAX_LIST_BYTES = 20 * 2**20


def _never() -> bool:
    return False


@dataclass(frozen=True)
class RunArgs:
    """The options for one run. An option that is left out keeps the value that the thread has stored."""

    flags: Flags = field(default_factory=Flags)
    workspace: Path | None = None
    harness: Harness | str | None = None
    should_pause: Callable[[], bool] = _never  # checked between steps; a pause leaves the thread as interrupted
    trace: Path | None = None
    is_worker: bool = False
    at_step: int | str | None = None  # the step whose question the person is answering
    restore: bool = False  # apply the thread's changes to `workspace`
    flags_are_defaults: bool = False  # the flags came from starting the prompt or `eca serve`, and not with this task
    wait_seconds: float = 0.5  # how long to wait for another process to release the thread
    breakpoints: Sequence[str] | None = None  # they replace those that the thread has
    is_one_step: bool = False
    abandon: bool = False
    attach: Sequence[Path] = ()
    attempts: int = 1
    each: Sequence[str] | None = None  # the lines of the list of items
    commit: bool = False
    retry: bool = False
    workflow: str | None = None
    inputs: Mapping[str, str] = field(default_factory=dict)
    child: str | None = None  # the child whose question the person is answering
    is_input_only: bool = False  # store the input, and leave it to the parent to run the thread
    stop: Event | None = None  # has the effect of Ctrl-C on a child, which signals cannot reach

    @property
    def endpoint_flags(self) -> Flags:
        return cast(Flags, {key: value for key, value in self.flags.items() if key in EndpointFlags.__annotations__})

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """Validate the options of a command or an API call. `None` and `()` mean that an option was not given."""
        for name in given.keys() - Options.__annotations__.keys():
            raise UsageError(f"There is no option `{name}`.{suggest(name, Options.__annotations__)}")
        try:
            options = _validator().validate_python(
                {key: value for key, value in given.items() if value not in (None, ())}
            )
        except ValidationError as error:
            raise UsageError(f"An option is invalid: {describe_errors(error)}") from None
        flags = cast(Flags, {key: _valid_text(value) for key, value in options.items() if key in Flags.__annotations__})
        if env_file := options.get("env_file"):
            flags["env_file"] = str(Path(env_file).resolve())
        if "hide" in options:
            flags["hide"] = [str(expand_home(each).resolve()) for each in options["hide"]]
        workspace, trace = (
            Path(each).resolve() if each else None for each in (options.get("workspace"), options.get("trace"))
        )
        harness = str(options["harness"]) if options.get("harness") else None
        if options.get("attempts", 1) < 1:
            raise UsageError("`attempts` must be 1 or more.")
        if options.get("inputs") and not options.get("workflow"):
            raise UsageError("--input gives a value to a workflow. Name one with --workflow.")
        return cls(
            flags,
            workspace,
            harness,
            trace=trace,
            at_step=options.get("at"),
            restore=options.get("restore", False),
            breakpoints=options.get("break_before", () if options.get("no_break") else None),
            is_one_step=options.get("step", False),
            abandon=options.get("abandon", False),
            attach=[expand_home(each) for each in options.get("attach", ())],
            attempts=options.get("attempts", 1),
            each=_lines(options["each"]) if "each" in options else None,
            commit=options.get("commit", False),
            retry=options.get("retry", False),
            workflow=str(options["workflow"]) if "workflow" in options else None,
            inputs=_by_name(options.get("inputs", {})),
        )


def _by_name(inputs: list[str] | dict[str, str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for each in map(valid_unicode, inputs if isinstance(inputs, list) else map("=".join, inputs.items())):
        name, equals, value = each.partition("=")
        if not equals or name.strip() in values:
            raise UsageError(f"Give each input once, as --input {name or 'NAME'}=VALUE.")
        values[name.strip()] = value
    return values


def _lines(source: str | Path | list[str]) -> list[str]:
    if isinstance(source, list):
        return source
    try:
        with Path(source).open("rb") as file:
            data = file.read(_MAX_LIST_BYTES + 1)
    except OSError as error:
        raise UsageError(
            f"Cannot read the list {source}: {error.strerror}. Name a file with one item on each line."
        ) from None
    if len(data) > _MAX_LIST_BYTES:
        raise UsageError(f"The list {source} is over {_MAX_LIST_BYTES // 2**20} MB. Split it up.")
    return decode(data, source).splitlines()


@cache
def _validator() -> TypeAdapter[Options]:
    return TypeAdapter(Options)


def _valid_text(value: object) -> object:
    """Make text valid Unicode. Undecodable bytes on a command line reach Python as lone surrogates."""
    if isinstance(value, list):
        return list(map(_valid_text, value))
    return valid_unicode(value) if isinstance(value, str) else value
