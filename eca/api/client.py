"""The way in for a Python program."""

import inspect
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, Self, TypedDict, TypeVar, Unpack
from weakref import WeakSet

from pydantic import PydanticUserError, ValidationError

from eca.api.run import Run
from eca.config.options import Flags
from eca.core.errors import UsageError, problems, suggest
from eca.core.events import Stopped
from eca.core.home import Home
from eca.engine.engine import Engine
from eca.engine.history.fork import Forked
from eca.engine.session import Session
from eca.engine.setup import RunArgs
from eca.engine.views.threads import Checkpoint, Details, Listing
from eca.tools.catalogue import TOOLS
from eca.tools.registry import Effect, Tool

F = TypeVar("F", bound=Callable[..., Any])


class Options(TypedDict, total=False):
    """As the flags of `eca run`. A thread keeps each but `trace`, `restore` and `at` until it is given again."""

    workspace: str | Path
    mode: Literal["code", "plan", "chat"]
    yes: bool
    verify: str
    allow: list[str]
    deny: list[str]
    sandbox: bool
    max_steps: int
    max_tokens: int
    max_cost: float
    context_window: int
    agent: str
    harness: str | Path
    model: str
    base_url: str
    api: Literal["chat", "responses"]
    stream: bool
    env_file: str | Path
    trace: str | Path
    restore: bool
    at: int | str  # for `approve`, `reject` and `answer`: the step that `waiting` named


class Eca:
    def __init__(self, home: str | Path | None = None) -> None:
        """`home` is the state folder; by default the command line's."""
        self._engine = Engine(Home(Path(home).expanduser().resolve()) if home else None)
        self._tools: dict[str, Tool] = {}
        self._runs = WeakSet[Run]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Runs that are still going stop after their present step, and can be resumed."""
        for run in list(self._runs):
            run.stop()
        self._engine.close()

    def tool(self, *, read_only: bool = False) -> Callable[[F], F]:
        """Offer a function to the model in the runs begun from now on. Unless it is `read_only`, each call asks."""

        def register(function: F) -> F:
            kinds = {each.kind for each in inspect.signature(function).parameters.values()}
            is_named = kinds <= {inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY}
            if (
                not (is_named and inspect.isroutine(function))
                or inspect.iscoroutinefunction(function)
                or inspect.isgeneratorfunction(function)
            ):
                raise UsageError("A tool must be a plain function of named arguments: not async, and no generator.")
            tool = Tool(Effect.READ, function) if read_only else Tool(Effect.REMOTE, function, "It may do anything.")
            if tool.name in TOOLS or not re.fullmatch(r"[A-Za-z_]\w{0,63}", tool.name, re.ASCII):
                raise UsageError(f"A tool cannot be called `{tool.name}`. Give the function another, plain name.")
            try:
                if not tool.schema["description"]:
                    raise UsageError(f"Give `{tool.name}` a docstring, which tells the model what it does.")
            except (PydanticUserError, NameError):
                raise UsageError(
                    f"Give each argument of `{tool.name}` a plain name, and a type that JSON can hold."
                ) from None
            self._tools[tool.name] = tool
            return function

        return register

    def start(self, task: str, *, thread: str | None = None, **options: Unpack[Options]) -> Run:
        """A new thread, or a follow-up on a finished one."""
        return self._run(thread or self._engine.new_id(), options, lambda session: session.start(task))

    def resume(self, thread: str, **options: Unpack[Options]) -> Run:
        return self._run(thread, options, Session.resume)

    def approve(self, thread: str, *, always: bool = False, **options: Unpack[Options]) -> Run:
        return self._run(thread, options, lambda session: session.approve(always=always))

    def reject(self, thread: str, reason: str = "", **options: Unpack[Options]) -> Run:
        return self._run(thread, options, lambda session: session.reject(reason))

    def answer(self, thread: str, text: str, **options: Unpack[Options]) -> Run:
        return self._run(thread, options, lambda session: session.answer(text))

    def fork(
        self,
        thread: str,
        at: int | str,
        *,
        name: str | None = None,
        into: str | Path | None = None,
        harness: str | Path | None = None,
    ) -> Forked:
        """It is not run."""
        return self._engine.fork(thread, str(at), name, Path(into) if into else None, str(harness) if harness else None)

    def threads(self) -> list[Listing]:
        return self._engine.threads()

    def show(self, thread: str) -> Details:
        return self._engine.show(thread)

    def history(self, thread: str) -> list[Checkpoint]:
        return self._engine.history(thread)

    def diff(self, thread: str) -> bytes:
        """The thread's changes as a patch. What that lacks is reported through `warnings.warn`."""
        found = self._engine.diff(thread)
        for text in found.warnings:
            warnings.warn(text, stacklevel=2)
        return found.patch

    def _run(self, thread: str, options: Options, action: Callable[[Session], Stopped]) -> Run:
        tools = list(self._tools.values())
        self._runs.add(run := Run(lambda: Engine(self._engine.home, tools=tools), thread, _args(options), action))
        return run


def _args(options: Options) -> RunArgs:
    for name in options.keys() - Options.__annotations__.keys():
        raise UsageError(f"There is no option `{name}`.{suggest(name, Options.__annotations__)}")
    workspace, env_file, trace = (
        Path(each).resolve() if each else None
        for each in (options.get("workspace"), options.get("env_file"), options.get("trace"))
    )
    try:
        flags = Flags.model_validate({**options, "env_file": env_file and str(env_file)})
    except ValidationError as error:
        raise UsageError(f"Correct an option: {problems(error)}") from None
    harness, restore = str(options["harness"]) if options.get("harness") else None, options.get("restore", False)
    return RunArgs(flags, workspace, harness, trace=trace, at_step=options.get("at"), restore=restore)
