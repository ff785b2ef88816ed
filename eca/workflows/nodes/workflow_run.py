"""`WorkflowRun`, which each node of a workflow gets. It moves the workflow from one stage to the next."""

import json
import time
from dataclasses import dataclass

from eca.core.events import StageProgress
from eca.core.files import Change
from eca.core.records import Request
from eca.core.stages import Forbidden, Snapshot, Visit
from eca.core.state import Ending, Mode, State, Status, Waiting, WorkflowState
from eca.core.text import count, one_line
from eca.nodes.children.reviews import reviewable_diff
from eca.nodes.context import Report, RunContext
from eca.nodes.effects.background import record_background_changes
from eca.permissions.tool_rules import Subject
from eca.workflows.definition import END, Stage, Workflow
from eca.workflows.values import Values


@dataclass(frozen=True)
class WorkflowRun:
    workflow: Workflow
    state: State
    run: RunContext

    @property
    def position(self) -> WorkflowState:
        return self.state.workflow

    @property
    def stage(self) -> Stage:
        return self.workflow.by_id[self.position.stage]

    @property
    def last_visit(self) -> Visit | None:
        latest = max(self.position.latest.values(), default=0)
        return self.run.journal.get(latest, Visit) if latest else None

    def latest_visit(self, stage: str) -> Visit | None:
        latest = self.position.latest.get(stage)
        return self.run.journal.get(latest, Visit) if latest else None

    def output_of(self, visit: Visit | None) -> str:
        return self.run.store.blobs.get(visit.output).decode() if visit and visit.output else ""

    def store_output(self, text: str) -> str:
        return self.run.store.blobs.put(text.encode()) if text else ""

    def values(self) -> Values:
        task = self.run.journal.get(self.state.task.request, Request).text
        outputs = {stage: self.output_of(self.latest_visit(stage)) for stage in self.workflow.by_id}
        given = json.loads(self.run.store.blobs.get(self.position.inputs))
        return Values(task, {name: given.get(name, default) for name, default in self.workflow.inputs.items()}, outputs)

    def changes(self) -> list[Change]:
        """The workflow's changes, with any edit that someone has made to the same files since."""
        changes, snapshot = self.run.journal.changes(self.state.task.request), self.state.snapshot

        def as_now(change: Change) -> Change:
            if not snapshot or change.why_not_covered or change.is_folder:
                return change
            now = self.run.store.trees.find(snapshot, change.path)
            return change._replace(after=now) if now is None or now.has_content else change

        return list(map(as_now, changes))

    def take_snapshot(self) -> None:
        """Take a new snapshot, since someone may have edited the files."""
        state, run = self.state, self.run
        record_background_changes(state, run)
        state.snapshot = run.journal.once(Snapshot, lambda: Snapshot(snapshot=run.snapshots.take())).snapshot

    def why_forbidden(self, script: str, *, obeys_mode: bool = True) -> str:
        """Why a command of the workflow may not run, if it may not. One that has started is not judged again."""
        run = self.run

        def judge() -> Forbidden | None:
            if run.journal.is_behind():
                return None
            permissions, mode = run.permissions(self.state), run.options.mode
            subject = Subject("bash", run.workspace, script)
            permission = permissions.restricted(permissions.for_command(script), subject, agent=None)
            if obeys_mode and mode is not Mode.CODE and not (permission.reads_only or permission.forbidden):
                return Forbidden(
                    reason=f"{mode.capitalize()} mode allows only commands that are known to be read-only."
                )
            return Forbidden(reason=permission.forbidden) if permission.forbidden else None

        forbidden = run.journal.maybe(Forbidden, judge)
        return f"`{one_line(script)}` is not allowed: {forbidden.reason}" if forbidden else ""

    def announce(self, visit: Visit | None = None, child: str | None = None) -> None:
        """Tell the front end that the present stage is running or, given its visit, how it ended."""
        latest = {stage: self.latest_visit(stage) for stage in self.workflow.by_id}
        self.run.emit(
            StageProgress(
                stage=self.stage.id,
                kind=self.stage.kind,
                subject=one_line(self.stage.text, 200) if self.stage.kind in ("run", "verify") else "",
                status=visit.result.status if visit else "running",
                child=visit.thread if visit else child,
                reason=visit.reason if visit else "",
                stages={stage: each.result if each else None for stage, each in latest.items()},
            )
        )

    def enter(self, name: str) -> None:
        """Make this stage, or `END`, the next to run. A gate's question is in the state before its node runs."""
        self.position.stage, self.position.since = name, self.run.journal.head
        if name != END and (question := self.stage.approve):
            diff = reviewable_diff(self.changes(), self.run)
            self.state.task.waiting = Waiting(kind="phase", prompt=self.values().fill(question), detail=diff, gate=name)

    def conclude(self, visit: Visit, *, may_go_on: bool = True) -> Report:
        """Record the visit of the present stage, and go to the stage that follows or end the workflow."""
        position, stage, journal = self.position, self.stage, self.run.journal
        started = journal.find(position.since)
        visit.seconds = round(time.time() - started.at, 1) if started else 0
        visit = journal.write(visit)
        position.latest[stage.id], position.result = visit.id, visit.result.status
        position.visits[stage.id] = position.visits.get(stage.id, 0) + 1
        self.announce(visit)
        on_fail = stage.on_fail if may_go_on else None
        target = self.workflow.after_pass(stage) if visit.passed else on_fail
        failure = "" if visit.passed else f"The stage `{stage.id}` failed: {visit.reason} "
        if target is None:
            self.fail(failure)
        elif target != END and (visits := position.visits.get(target, 0)) >= self.workflow.by_id[target].max_visits:
            position.stage = target if visit.passed else stage.id
            self.fail(f"{failure}The stage `{target}` has had its {count(visits, 'visit')} (`max_visits`). ")
        else:
            self.enter(target)
        return Report(_summary(stage, visit, self.output_of(visit)))

    def refuse(self, reason: str) -> Report:
        """Fail the present stage without running it. No other stage could fix the cause, so the workflow ends."""
        return self.conclude(Visit(stage=self.stage.id, passed=False, reason=reason), may_go_on=False)

    def fail(self, reason: str) -> None:
        remedy = f"To try again, run `eca resume {self.run.thread.id} --retry`."
        self.state.task.ending = Ending(status=Status.FAILED, reason=f"{reason}{remedy}")


def _summary(stage: Stage, visit: Visit, output: str) -> str:
    if not visit.passed:
        return f"Failed: {one_line(visit.reason, 200)}"
    subject = stage.text if stage.kind in ("run", "verify") else output
    return "Approved" if stage.approve else f"Passed: {one_line(subject)}"
