"""The `Eca` class, through which a Python program uses eca."""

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
from eca.core.files import expand_home
from eca.core.home import Home
from eca.core.records import Proof
from eca.engine.args import RunArgs
from eca.engine.engine import Engine
from eca.engine.history.apply import Merged
from eca.engine.history.compare import Comparison
from eca.engine.history.fork import Forked
from eca.engine.history.rewind import Rewound
from eca.engine.session import Action, Session
from eca.engine.setup import resolve_settings
from eca.engine.views.threads import Checkpoint, Details, Listing
from eca.tools.catalogue import TOOLS
from eca.tools.registry import Effect, Tool

if TYPE_CHECKING:
    from eca.graph.machine import CompiledGraph

F = TypeVar("F", bound=Callable[..., Any])


class Eca:
    """Starts, continues and inspects threads. The methods that run a thread return a `Run` at once."""

    def __init__(self, home: str | Path | None = None) -> None:
        """Open the state folder `home`, which by default is the one that the command line uses."""
        self._engine = Engine(Home(expand_home(home).resolve()) if home else None)
        self._tools: dict[str, Tool] = {}
        self._runs = WeakSet[Run]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop each active run after its current step, and close the database. The threads can be resumed later."""
        for run in list(self._runs):
            run.stop()
        self._engine.close()

    def tool(self, *, read_only: bool = False) -> Callable[[F], F]:
        """Decorate a function to offer it to the model as a tool, in the runs that start from now on.

        Each call needs approval, unless the tool is `read_only`.
        """

        def register(function: F) -> F:
            kinds = {each.kind for each in inspect.signature(function).parameters.values()}
            is_named = kinds <= {inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY}
            if (
                not (is_named and inspect.isroutine(function))
                or inspect.iscoroutinefunction(function)
                or inspect.isgeneratorfunction(function)
            ):
                raise UsageError("A tool must be a plain function with named arguments, and not async or a generator.")
            tool = Tool(Effect.READ, function) if read_only else Tool(Effect.REMOTE, function, "It may do anything.")
            if tool.name in TOOLS or not re.fullmatch(r"[A-Za-z_]\w{0,63}", tool.name, re.ASCII):
                raise UsageError(
                    f"A tool cannot be called `{tool.name}`. Rename the function: use ASCII letters, digits and "
                    "underscores, and avoid the names of eca's own tools."
                )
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
            raise UsageError("`once` needs a `thread`, so that a repeated call can find the same thread.")
        return self._run(
            self._engine.new_id() if thread is None else thread,
            options,
            lambda session: session.once(task) if once else session.start(task),
        )

    def resume(self, thread: str, **options: Unpack[Options]) -> Run:
        """Continue a thread from its latest step. A thread that is waiting or finished returns its result again."""
        return self._run(thread, options, Session.resume)

    def approve(
        self, thread: str, *, always: bool = False, command: str | None = None, **options: Unpack[Options]
    ) -> Run:
        """Approve the call or phase that a thread waits on, and continue.

        `always` also allows such calls in future. A `command` runs in place of the waiting one.
        """
        return self._run(thread, options, lambda session: session.approve(always=always, command=command))

    def reject(self, thread: str, reason: str = "", **options: Unpack[Options]) -> Run:
        """Reject the call or phase that a thread waits on, and continue. The model is given the `reason`."""
        return self._run(thread, options, lambda session: session.reject(reason))

    def answer(self, thread: str, text: str, **options: Unpack[Options]) -> Run:
        """Answer the question that a thread waits on, and continue."""
        return self._run(thread, options, lambda session: session.answer(text))

    def fork(
        self,
        thread: str,
        at: int | str,
        *,
        name: str | None = None,
        into: str | Path | None = None,
        harness: str | Path | None = None,
        result: str | None = None,
    ) -> Forked:
        """Create a new thread from step `at` of another, with its own copy of the files. Use `resume` to run it."""
        folder, harness = Path(into) if into else None, str(harness) if harness else None
        return self._engine.fork(thread, str(at), name, folder, harness, result)

    def rewind(self, thread: str, to: int | str, *, force: bool = False) -> Rewound:
        """Take a thread, and the files that it changed, back to a step. Rewinding to `undo_step` undoes that."""
        return self._engine.rewind(thread, str(to), force=force)

    def compare(self, first: str, second: str) -> Comparison:
        """Compare two threads from the step at which they part, as `eca compare` does."""
        return self._engine.compare(first, second)

    def apply(self, thread: str, *, replace: bool = False) -> Merged:
        """Merge the changes of a fork or a child into its parent's workspace, as `eca apply` does."""
        return self._engine.apply(thread, replace=replace)

    @contextmanager
    def graph(self, thread: str, **options: Unpack[Options]) -> Iterator["CompiledGraph"]:
        """Open the thread's compiled LangGraph graph, whose checkpoints are the thread's steps."""
        with self._open_engine() as engine, engine.bound_graph(thread, RunArgs.of(options)) as graph:
            yield graph

    def as_node(
        self, task: str | Callable[[Any], str], output: str = "result", **options: Unpack[Options]
    ) -> Callable[..., dict[str, Any]]:
        """Make a node for your own `StateGraph`. Each visit runs `task` in a new thread.

        The node writes the result to the key `output` of your state.
        """
        from eca.api.node import TaskNode

        RunArgs.of(options)  # report an invalid option now, and not when the node first runs

        def run(thread: str, step: int | None, action: Action) -> Stopped:
            given = options.copy() if step is None else options | Options(at=step)
            if self._engine.store.threads.find(thread):  # which keeps its own copy of the workflow
                given.pop("workflow", None)
                given.pop("inputs", None)
            return self._run(thread, given, action).result()

        return TaskNode(self._engine, run, task, output).visit

    def prove(
        self, *, verify: str | None = None, tests: str | None = None, since: str = "HEAD", workspace: str | Path = "."
    ) -> Proof:
        """Prove the changes in a git checkout since a commit, as `eca prove` does."""
        from eca.engine.prove import prove

        folder, home = Path(workspace).resolve(), self._engine.home
        settings = resolve_settings(home, folder, RunArgs.of({"verify": verify, "tests": tests}).flags)
        return prove(folder, since, settings, home, lambda text: None)

    def threads(self) -> list[Listing]:
        return self._engine.threads()

    def show(self, thread: str) -> Details:
        return self._engine.show(thread)

    def history(self, thread: str) -> list[Checkpoint]:
        return self._engine.history(thread)

    def diff(self, thread: str) -> bytes:
        """Return the thread's changes as a patch. Anything left out of the patch is reported with `warnings.warn`."""
        found = self._engine.diff(thread)
        for text in found.warnings:
            warnings.warn(text, stacklevel=2)
        return found.patch

    def _open_engine(self) -> Engine:
        """Open a new engine, so that each run has its own database connection."""
        return Engine(self._engine.home, tools=list(self._tools.values()))

    def _run(self, thread: str, options: Options, action: Callable[[Session], Stopped]) -> Run:
        self._runs.add(run := Run(self._open_engine, thread, RunArgs.of(options), action))
        return run
