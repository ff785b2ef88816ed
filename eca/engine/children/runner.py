"""What the nodes call to run a thread's children."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import methodcaller

from eca.checkpoints.store import Store
from eca.core.children import Assignment, ChildReports, Spawn
from eca.core.errors import EcaError
from eca.core.records import Decision, Request
from eca.core.stages import StageWork
from eca.core.state import State, Status, Waiting
from eca.engine.args import RunArgs
from eca.engine.children.creation import Parent
from eca.engine.children.family import Child, Family, stop_children
from eca.engine.children.folders import release_copies
from eca.engine.children.local import LocalRun, act_on_child
from eca.engine.children.queued import has_budget
from eca.engine.children.reports import report_of
from eca.engine.children.stages import unrecorded_work
from eca.graph.machine import Paused
from eca.nodes.context import RunContext


@dataclass(frozen=True)
class Children:
    store: Store
    args: RunArgs
    context: Callable[[], RunContext]

    def forget_errors(self, spawn: Spawn) -> None:
        """Let the children that an error stopped in an earlier round go on."""
        for child in self._family(spawn).children:
            if child.thread and child.thread.error:
                self.store.threads.save(replace(child.thread, error=None))

    def run(self, spawn: Spawn, state: State) -> Waiting | None:
        """Run the children until each has ended or waits. Returns the oldest wait, if the parent has to wait for it."""
        run = self.context()
        if state.task.calls_cancelled and spawn.relation == "delegate":
            stop_children(self.store.steps.head(run.thread.id), self.store)
            return None
        task = run.journal.get(state.task.request, Request)
        parent = Parent(run.thread, state, run.options, run.harness, run.tools, task, self.args.flags)
        is_stage = spawn.relation == "stage"
        if is_stage:
            self.forget_errors(spawn)
        family, head = self._family(spawn), self.store.steps.head(run.thread.id)
        due = [each for each in family.children if self._is_due(each, parent)]
        if run.thread.repository and not is_stage:
            self._prepare_for_workers(due, spawn, parent)
        else:
            LocalRun(parent, family, family.usage_of_others(head, self.store), run, self.args).run(due)
        family = self._family(spawn)
        release_copies((each.thread for each in family.children if each.thread), self.store)  # any that a kill left
        if is_stage and (stage := family.children[0].thread) and stage.error:
            raise EcaError(stage.error.replace(f"eca resume {stage.id}", f"eca resume {run.thread.id}"))
        if not (is_stage or has_budget(family, head, self.store) or self.store.queue.queued_children(run.thread.id)):
            return None
        if family.can_run:
            raise Paused  # on a worker, the end of the parent's job queues the children
        return next(iter(family.waits), None)

    def decide(self, waiting: Waiting, decision: Decision) -> None:
        assert waiting.thread
        act_on_child(
            self.store,
            waiting.thread,
            RunArgs(self.args.endpoint_flags, is_input_only=True),
            methodcaller("respond", decision),
        )

    def reports(self, spawn: Spawn) -> ChildReports:
        reports = [report_of(each, spawn.relation, self.store) for each in self._family(spawn).children]
        return ChildReports(relation=spawn.relation, children=reports)

    def work_of(self, stage: Assignment) -> StageWork:
        return unrecorded_work(stage, self.context().journal, self.store).model_copy(update={"at": 0})

    def _family(self, spawn: Spawn) -> Family:
        return Family.of(self.context().thread.id, spawn, self.store)

    def _is_due(self, child: Child, parent: Parent) -> bool:
        """Whether a child can run on, or could with the parent's present rules and budgets."""
        if child.can_run or not child.head or child.status not in (Status.WAITING, Status.LIMIT):
            return child.can_run
        options = self.store.options(child.head.state)
        assert options.role
        wanted = parent.options.restricted_to(options.role)
        if child.status is Status.LIMIT:
            task = child.head.state.task
            return not (wanted.spent_budget(task, parent.harness) or wanted.spent_time(task))
        return wanted.rules != options.rules

    def _prepare_for_workers(self, due: list[Child], spawn: Spawn, parent: Parent) -> None:
        for child in due:
            name = child.assignment.thread
            if child.thread is None:
                parent.assign(child.assignment, spawn.relation, self.store)
            elif not self.store.queue.ticket(name):
                args = RunArgs(parent.flags_for(child.assignment), is_input_only=True)
                act_on_child(self.store, name, args, methodcaller("resume"))
