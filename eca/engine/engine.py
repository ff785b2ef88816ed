"""`Engine`, the entry point for every front end.

Each method imports what it needs, so that the commands that only read a thread start quickly.
"""

import secrets
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread, check_id
from eca.config.flags import Flags
from eca.config.harness import Harness
from eca.config.manifests import Manifests
from eca.config.settings import Settings
from eca.core.branch import Branch
from eca.core.errors import EcaError, UsageError
from eca.core.events import Emit, Stopped
from eca.core.git import repository_root
from eca.core.home import Home
from eca.core.locks import Busy
from eca.core.records import Record, id_of
from eca.core.state import Status
from eca.engine import broadcast
from eca.engine.args import RunArgs
from eca.engine.breakpoints import Breakpoints
from eca.engine.children.family import waiting_parent, waiting_root
from eca.engine.children.queued import cancel_with_children
from eca.engine.history import rewind
from eca.engine.history.diff import Diff
from eca.engine.history.fork import Forked, fork
from eca.engine.history.rewind import RewindPreview, Rewound
from eca.engine.setup import check_text, refuse_mention, resolve_settings
from eca.engine.status import branch_so_far, count_waits, has_just_jumped, result_of
from eca.engine.steps import graph_of, node_names, step_before_task
from eca.engine.views.threads import Checkpoint, Details, Listing, children_at
from eca.graph.agent import AGENT
from eca.graph.definition import Graph
from eca.processes.named import Process, Processes
from eca.tools.mcp.pool import Pool

if TYPE_CHECKING:
    from eca.engine.admin.gc import Collected
    from eca.engine.admin.memories import Memories
    from eca.engine.history.apply import Merged
    from eca.engine.history.compare import Comparison
    from eca.engine.history.replay import Replayed
    from eca.engine.session import Session
    from eca.engine.views.inspection import EvidenceView, StepDetails
    from eca.engine.views.timeline import TimelineEntry
    from eca.graph.machine import CompiledGraph
    from eca.tools.registry import Tool


class Engine:
    def __init__(
        self, home: Home | None = None, warn: Callable[[str], None] = lambda text: None, tools: Sequence["Tool"] = ()
    ) -> None:
        """Open the store, and finish any rewind that a kill interrupted.

        `tools` are the calling program's own tools, which are offered to the model in this engine's runs.
        """
        self.home = home or Home()
        self.store = Store(self.home)
        self._warn = warn
        self._servers = Pool(tools)
        for thread in self.store.threads.half_rewound():
            try:
                with self._writing(thread):
                    pass
            except Busy:
                pass  # another process is still rewinding the thread
            except EcaError as error:
                warn(str(error))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._servers.close()
        self.store.close()

    def new_id(self) -> str:
        while self.store.threads.find(thread := secrets.token_hex(3)):
            pass
        return thread

    @contextmanager
    def session(self, thread: str | None, args: RunArgs, emit: Emit) -> Iterator["Session"]:
        """Lock the thread, or a new one if `thread` is None, and yield a session that can run it.

        For a child that its parent is waiting for, that is a session of the parent, which runs all of its children. If
        the parent is already running, the session only stores the child's input.
        """
        from eca.engine.session import Session

        thread = self.new_id() if thread is None else check_id(thread)
        found = self.store.threads.find(thread)
        if found and found.is_stage and not waiting_parent(found, self.store):
            raise UsageError(
                f"Thread {thread} is a stage of {found.parent}, which is not waiting for it. "
                f"Continue {found.parent}, or fork {thread} to work on apart from it."
            )
        if found and not args.is_worker and (parent := waiting_root(found, self.store)):
            if self.store.is_in_use(parent):
                args = replace(args, is_input_only=not found.repository)
            else:
                thread, args = parent, replace(args, child=thread)
        with self._writing(thread, args.wait_seconds):
            yield Session(self.store, thread, args, self._servers, emit)

    def steer(self, thread: str, text: str, settings: Settings) -> bool:
        """Queue a message that the model gets with the thread's next request. This does not need the thread's lock.

        Returns False if the task has ended meanwhile. The thread's process may then have missed the message, so the
        caller should resume the thread.
        """
        if found := self.store.threads.find(thread):
            refuse_mention(text, found, self.home)
        self.store.inbox(found.owner if found else thread).add(settings.redact(check_text(text, "message")))
        return not found or self.store.steps.head(thread).next is not None

    def doubled_budgets(self, thread: str) -> Flags:
        """Return the flags with which the latest task can go on after it has reached a budget."""
        state = self._step(thread).state
        return self.store.options(state).doubled_budgets(state.task, self.store.harness(state))

    def count_waits(self, thread: str) -> int:
        """Count the times that the thread has waited for a person, on any branch and for any child."""
        return count_waits(self.store.threads.get(thread).id, self.store)

    @contextmanager
    def bound_graph(self, thread: str, args: RunArgs) -> Iterator["CompiledGraph"]:
        """Yield the thread's compiled graph, for a program that uses LangGraph's own methods."""
        from eca.engine.bound_graph import BoundGraph

        name = self.store.threads.get(thread).id
        with closing(BoundGraph(self.store, name, lambda: self.session(name, args, lambda event: None))) as bound:
            yield bound.compiled

    def graph(self, thread: str | None = None) -> Graph:
        """The graph that a thread runs on or, with no thread, the agent's graph."""
        return graph_of(self._step(thread).state, self.store) if thread else AGENT

    def stop(self, thread: str) -> None:
        """Stop a running or queued thread as Ctrl-C would, whichever process runs it."""
        found = self.store.threads.get(thread)
        if parent := waiting_root(found, self.store):
            raise UsageError(f"Thread {thread} is run by its parent. Stop them both with `eca cancel {parent}`.")
        if found.repository:
            has_stopped = cancel_with_children(found.id, self.store)
        else:
            has_stopped = broadcast.stop(self.home, found.id)
        if not has_stopped:
            where = " on this machine. Stop it where it runs" if self.store.is_in_use(thread) else ""
            raise UsageError(f"Thread {thread} is not running{where}.")

    def stream(self, thread: str) -> broadcast.Stream:
        """What the thread's current step has streamed so far."""
        return broadcast.stream_of(self.home, check_id(thread))

    def threads(self, statuses: Collection[str] = (), folder: Path | None = None) -> list[Listing]:
        """List the threads, oldest first: all of them, or those with these statuses and in this folder's project."""
        threads, heads = self.store.threads.all(), self.store.steps.heads()
        if folder:
            root = repository_root(folder) or folder
            threads = [each for each in threads if each.belongs_to(root)]
        listings = (Listing.of(thread, heads[thread.id], self.store) for thread in threads if thread.id in heads)
        return [each for each in listings if not statuses or each.status in statuses]

    def path_taken(self, thread: str) -> list[Step]:
        """The steps of the current branch that ran on the thread's present graph."""
        steps = self.store.steps.branch(head := self._step(thread))
        if not head.is_workflow:
            return [step for step in steps if not step.is_workflow]
        request = head.state.task.request
        return [step for step in steps if step.is_workflow and step.state.task.request == request]

    def unfinished(self, workspace: Path) -> Details | None:
        """The folder's latest thread, if it was left in the middle of a task or with a message still queued."""
        if not (thread := self.store.latest_in(workspace)):
            return None
        head = self.store.steps.head(thread.id)
        if not head.is_readable or has_just_jumped(head, self.store):
            return None
        details = self.show(thread.id)
        return details if details.status is not Status.RUNNING and (details.next or details.queued) else None

    def has_just_jumped(self, thread: str) -> bool:
        return has_just_jumped(self._step(thread), self.store)

    def listing(self, thread: str) -> Listing:
        return Listing.of(self.store.threads.get(thread), self._step(thread), self.store)

    def timeline(self, thread: str, after: int = -1) -> list["TimelineEntry"]:
        """List the steps numbered above `after`, on every branch, with what each added to the conversation."""
        from eca.engine.views.timeline import entries

        return list(entries(self.store, self.store.threads.get(thread).id, after))

    def show(self, thread: str) -> Details:
        details = Details.at(self.store.threads.get(thread), self._step(thread), self.store)
        has_stopped_meanwhile = details.status is not Status.RUNNING and details.step != self._step(thread).number
        return self.show(thread) if has_stopped_meanwhile else details

    def result(self, thread: str) -> Stopped:
        return result_of(self.store.threads.get(thread), self._step(thread), self.store)

    def history(self, thread: str, *, every_branch: bool = False) -> list[Checkpoint]:
        current = self.store.steps.branch(self._step(thread))
        keys = {step.key for step in current}
        steps = self.store.steps.all(thread) if every_branch else current
        return [
            Checkpoint.of(step, rewound=step.key not in keys, children=children_at(step, self.store)) for step in steps
        ]

    def step_details(self, thread: str, step: str) -> "StepDetails":
        """The details of one step: its state, its evidence and its model request."""
        from eca.engine.views.inspection import StepDetails

        return StepDetails.within(self.store.threads.get(thread), self._step(thread, step), self.store)

    def evidence(self, thread: str, ref: str) -> "EvidenceView":
        from eca.engine.views.inspection import EvidenceView, open_ref

        return EvidenceView.of(open_ref(self.store.threads.get(thread).id, ref, self.store), self.store)

    def diff(self, thread: str, start: str | None = None, end: str | None = None) -> Diff:
        """The thread's own changes between two steps, by default its first and its latest."""
        first = self.store.branch(self._step(thread, start).state) if start else Branch([])
        last = self._step(thread, end)
        second = self.store.branch(last.state) if end else branch_so_far(last, self.store)
        return Diff.between(first, second, self.store)

    def export(self, thread: str, form: str) -> Iterator[str]:
        from eca.engine.views.trajectory import as_atif
        from eca.engine.views.transcript import as_jsonl, as_markdown

        steps = self.store.steps.branch(self._step(thread))
        write = {"jsonl": as_jsonl, "markdown": as_markdown, "atif": as_atif}[form]
        return write(self.listing(thread), steps, self.store)

    def replay(
        self, thread: str, start: str | None, harness: str | None, show: Callable[[Checkpoint, list[Record]], None]
    ) -> "Replayed":
        """Replay a thread from its log, and return the first differences from the recording.

        `show` is called for each step that came out the same, with the records that the step cites.
        """
        from eca.engine.history.replay import replay

        steps = self.store.steps.branch(self._step(thread))
        first = self._step(thread, start) if start else steps[0]
        if all(step.key != first.key for step in steps):
            raise UsageError(f"Step {start} is on a branch that was rewound. Fork at its last step, and replay that.")

        def show_step(step: Step) -> None:
            show(Checkpoint.of(step), [each for ref in step.evidence if (each := self.store.log.get(id_of(ref)))])

        chosen = [step for step in steps if step.number >= first.number]
        return replay(self.store, chosen, self._harness(thread, harness), show_step)

    def fork(
        self,
        thread: str,
        at: str,
        name: str | None = None,
        into: Path | None = None,
        harness: str | None = None,
        result: str | None = None,
    ) -> Forked:
        name = check_id(name) if name is not None else self.new_id()
        step = self._step(thread, at)
        found = self.store.threads.get(thread)
        text = None if result is None else self._settings_of(found).redact(check_text(result, "result"))
        with self._writing(name):
            return fork(self.store, found, step, name, into, self._harness(thread, harness), text)

    def compare(self, first: str, second: str) -> "Comparison":
        from eca.engine.history.compare import compare

        return compare(self.store, self.store.threads.get(first), self.store.threads.get(second))

    def set_breakpoints(self, thread: str, nodes: Sequence[str]) -> None:
        """Replace the thread's breakpoints. This works while the thread runs."""
        found = self.store.threads.get(thread)
        breakpoints = Breakpoints(self.home, found)
        breakpoints.check(nodes, node_names(self._step(found.owner).state, self.store))
        breakpoints.set(nodes)

    def preview_rewind(self, thread: str, to: str) -> RewindPreview:
        found = self.store.threads.get(thread)
        return rewind.preview(self.store, found, self._step(thread, to), self._settings_of(found))

    def rewind(self, thread: str, to: str, *, force: bool = False) -> Rewound:
        target = self._step(thread, to)
        with self._writing(thread):
            found = self.store.threads.get(thread)
            settings = self._settings_of(found)
            if found.is_stage:
                raise UsageError(
                    f"Thread {thread} is a stage of {found.parent}. Rewind {found.parent}, or fork {thread}."
                )
            if parent := waiting_root(found, self.store):
                raise UsageError(f"Thread {parent} is waiting for {thread}. Rewind {parent}, or fork {thread}.")
            if found.is_child and not found.repository:
                from eca.engine.children.folders import ensure_copy

                ensure_copy(found, self.store, settings.secret)
            return rewind.rewind(self.store, found, target, settings, force=force)

    def abandon(self, thread: str) -> list[str]:
        with self._writing(thread):
            found = self.store.threads.get(thread)
            return rewind.abandon_task(self.store, found, self._settings_of(found))

    def apply(self, thread: str, *, replace: bool = False) -> "Merged":
        """Merge the changes of a fork or a child into its parent's workspace."""
        from eca.engine.history.apply import apply

        source = self.store.threads.get(thread)
        if not source.parent:
            raise UsageError(
                f"Thread {thread} has no parent to apply its changes to. `eca diff {thread}` gives a patch."
            )
        if source.is_stage:
            raise UsageError(
                f"Thread {thread} is a stage, and made its changes in the folder of {source.parent} itself."
            )
        target = self.store.threads.get(source.parent).owner  # a stage's children work for its workflow
        with self._writing(target):
            parent = self.store.threads.get(target)
            return apply(self.store, source, parent, self._settings_of(parent).secret, replace=replace)

    def undo_task(self, thread: str, *, force: bool = False) -> tuple[Rewound, bool]:
        """Rewind to before the latest task, and also return whether that was the thread's first task.

        The first task's input is step 0, which cannot be removed, so the thread is then rewound to that step.
        """
        before = step_before_task(self._step(thread), self.store)
        return self.rewind(thread, str(before.number if before else 0), force=force), before is None

    def processes(self) -> list[tuple[str, Process]]:
        """The named background processes that run on this machine, each with its thread."""
        folders = {thread: Processes(self.home.processes(thread), {}) for thread in self.home.threads_with_processes()}
        return [(thread, each) for thread, processes in folders.items() for each in processes.running()]

    def stop_processes(self, thread: str) -> list[str]:
        return Processes(self.home.processes(self.store.threads.get(thread).owner), {}).stop_running()

    def memories(self, folder: Path, thread: str | None = None) -> "Memories":
        from eca.engine.admin.memories import Memories

        return Memories(self.store, folder, thread)

    def collect_garbage(self, threads: Sequence[str], days: float | None, *, dry_run: bool = False) -> "Collected":
        """Remove the named threads and the finished ones older than `days`, and free their stored content."""
        from eca.engine.admin.gc import Collected, choose, collect

        chosen = choose(self.store, threads, days)
        return Collected(chosen, 0, []) if dry_run else collect(self.store, chosen)

    def _settings_of(self, thread: Thread) -> Settings:
        stored_flags = self.store.options(self._step(thread.id).state).flags
        return resolve_settings(self.home, Path(thread.project), Flags(), stored_flags)

    def _harness(self, thread: str, name: str | None) -> Harness | None:
        return Manifests(self.home, Path(self.store.threads.get(thread).project)).load(name) if name else None

    def _step(self, thread: str, name: str | None = None) -> Step:
        self.store.threads.get(thread)
        return self.store.steps.find(thread, name) if name else self.store.steps.head(thread)

    @contextmanager
    def _writing(self, thread: str, timeout: float = 0.5) -> Iterator[None]:
        """Hold the thread's lock, after first finishing any rewind that a kill interrupted."""
        with self.store.writing(thread, timeout):
            if (found := self.store.threads.find(thread)) and found.restoring:
                for warning in rewind.finish_rewind(self.store, found):
                    self._warn(warning)
            yield
