"""The way in for a Python program."""

import inspect
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack
from weakref import WeakSet

from pydantic import PydanticUserError

from eca.api.run import Run
from eca.config.flags import Options
from eca.core.errors import UsageError
from eca.core.events import Stopped
from eca.core.home import Home
from eca.engine.args import RunArgs
from eca.engine.engine import Engine
from eca.engine.history.fork import Forked
from eca.engine.history.rewind import Rewound
from eca.engine.session import Action, Session
from eca.engine.views.threads import Checkpoint, Details, Listing
from eca.tools.catalogue import TOOLS
from eca.tools.registry import Effect, Tool

if TYPE_CHECKING:
    from eca.graph.machine import CompiledGraph

F = TypeVar("F", bound=Callable[..., Any])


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

    def start(self, task: str, *, thread: str | None = None, once: bool = False, **options: Unpack[Options]) -> Run:
        """Start a new thread, or follow up a finished one. With `once`, a repeated call resumes the thread instead."""
        if once and not thread:
            raise UsageError("`once` needs a `thread`, by which a repeated call finds the first.")
        return self._run(
            thread or self._engine.new_id(),
            options,
            lambda session: session.once(task) if once else session.start(task),
        )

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

    def rewind(self, thread: str, to: int | str, *, force: bool = False) -> Rewound:
        """Take a thread, and the files that it changed, back to a step. Rewinding to `undo_step` undoes that."""
        return self._engine.rewind(thread, str(to), force=force)

    @contextmanager
    def graph(self, thread: str, **options: Unpack[Options]) -> Iterator["CompiledGraph"]:
        """The thread's compiled LangGraph graph, with the thread's steps as its checkpoints."""
        with self._open_engine() as engine, engine.bound_graph(thread, RunArgs.of(options)) as graph:
            yield graph

    def as_node(
        self, task: str | Callable[[Any], str], output: str = "result", **options: Unpack[Options]
    ) -> Callable[..., dict[str, Any]]:
        """A node for your own `StateGraph`. Each visit runs `task` in a thread, and writes the result to `output`."""
        from eca.api.node import TaskNode

        RunArgs.of(options)  # a wrong option is reported now, and not when the node first runs

        def run(thread: str, step: int | None, action: Action) -> Stopped:
            return self._run(thread, options if step is None else options | Options(at=step), action).result()

        return TaskNode(self._engine, run, task, output).visit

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

    def _open_engine(self) -> Engine:
        """Each run has a database connection of its own."""
        return Engine(self._engine.home, tools=list(self._tools.values()))

    def _run(self, thread: str, options: Options, action: Callable[[Session], Stopped]) -> Run:
        self._runs.add(run := Run(self._open_engine, thread, RunArgs.of(options), action))
        return run
