"""What a front end passes to the engine for one run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Self, cast

from pydantic import TypeAdapter, ValidationError

from eca.config.flags import Flags, Options
from eca.config.harness import Harness
from eca.core.errors import UsageError, describe_errors, suggest
from eca.core.text import valid_unicode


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
            flags["hide"] = [str(Path(each).expanduser().resolve()) for each in options["hide"]]
        workspace, trace = (
            Path(each).resolve() if each else None for each in (options.get("workspace"), options.get("trace"))
        )
        harness = str(options["harness"]) if options.get("harness") else None
        return cls(
            flags, workspace, harness, trace=trace, at_step=options.get("at"), restore=options.get("restore", False)
        )


@cache
def _validator() -> TypeAdapter[Options]:
    return TypeAdapter(Options)


def _valid_text(value: object) -> object:
    """Make text valid Unicode. Undecodable bytes on a command line reach Python as lone surrogates."""
    if isinstance(value, list):
        return list(map(_valid_text, value))
    return valid_unicode(value) if isinstance(value, str) else value
