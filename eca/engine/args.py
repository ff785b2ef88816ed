"""What a front end passes to the engine for one run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Self, cast

from pydantic import TypeAdapter, ValidationError

from eca.config.flags import Flags, Options
from eca.config.harness import Harness
from eca.core.errors import UsageError, problems, suggest
from eca.core.text import valid_unicode


def _never() -> bool:
    return False


@dataclass(frozen=True)
class RunArgs:
    """Whatever is left out stays as the thread has it."""

    flags: Flags = field(default_factory=Flags)
    workspace: Path | None = None
    harness: Harness | str | None = None
    should_pause: Callable[[], bool] = _never  # asked between steps; a pause leaves the thread as interrupted
    trace: Path | None = None
    is_worker: bool = False
    at_step: int | str | None = None  # the step at which the person saw the question that they answer
    restore: bool = False  # apply the thread's changes to `workspace`
    are_defaults: bool = False  # the flags are those of a prompt or a server, and were not given with this task
    wait_seconds: float = 0.5  # for another process to release the thread

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """Check the options of a command or of an API call. `None` and `()` stand for an option that was not given."""
        for name in given.keys() - Options.__annotations__.keys():
            raise UsageError(f"There is no option `{name}`.{suggest(name, Options.__annotations__)}")
        try:
            options = _validator().validate_python(
                {key: value for key, value in given.items() if value not in (None, ())}
            )
        except ValidationError as error:
            raise UsageError(f"Correct an option: {problems(error)}") from None
        flags = cast(Flags, {key: _valid(value) for key, value in options.items() if key in Flags.__annotations__})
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


def _valid(value: object) -> object:
    """The value without the lone surrogates that a command line's undecodable bytes become."""
    if isinstance(value, list):
        return list(map(_valid, value))
    return valid_unicode(value) if isinstance(value, str) else value
