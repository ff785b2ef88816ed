"""What a front end can learn about threads without running them. `--json` prints these, so the fields are public."""

from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Self

from pydantic import BaseModel

from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.core.children import Attempt, ChildReports, Item
from eca.core.files import file_names
from eca.core.records import Compaction, Outcome, Proof, Record, Reply, Request, id_of
from eca.core.stages import StageResult
from eca.core.state import Mode, Status, Todo, Usage, Waiting
from eca.engine.breakpoints import Breakpoints
from eca.engine.children.family import Child, Family
from eca.engine.status import branch_so_far, latest_tally, stage_results, status_of, waiting_at
from eca.engine.steps import spent_time


class Listing(BaseModel):
    """A thread as `eca threads` lists it."""

    id: str
    status: Status
    workspace: str
    title: str
    updated: datetime
    parent: str | None
    relation: str | None  # to the parent: fork, delegate, review, attempt, item or stage
    forked_at: int | None
    repository: str | None  # the repository that workers clone, if the thread runs on workers

    @classmethod
    def of(cls, thread: Thread, head: Step, store: Store) -> "Listing":
        if (status := status_of(thread, head, store)) is Status.INTERRUPTED:
            # A run that has ended since `thread` and `head` were read looks interrupted, so read them again.
            thread, head = store.threads.get(thread.id), store.steps.head(thread.id)
            status = status_of(thread, head, store)
        return cls(
            id=thread.id,
            status=status,
            workspace=thread.workspace,
            title=thread.title,
            updated=_utc(head.at),
            parent=thread.parent,
            relation=thread.relation,
            forked_at=thread.forked_at,
            repository=thread.repository,
        )


class Details(Listing):
    """A thread as `eca show` describes it."""

    step: int
    node: str | None
    next: str | None
    task: str
    mode: Mode
    model: str
    harness: str
    agent: str | None
    queued: str | None
    check: str | None
    phase: str | None
    todos: list[Todo]
    waiting: Waiting | None
    answer: str | None
    changed_files: list[str]
    warnings: list[str]
    notes: list[str]
    proof: Proof | None
    children: list[str]
    progress: dict[Status, int]  # how many of the children that it waits for have each status
    waiting_all: list[Waiting]
    attempts: list[Attempt]
    items: list[Item]
    workflow: str | None
    stages: list[StageResult]
    breakpoints: list[str]
    model_requests: int
    context_tokens: int  # the tokens of the latest model request and its reply; 0 right after a compaction
    context_window: int | None
    usage: Usage

    @classmethod
    def at(cls, thread: Thread, step: Step, store: Store) -> "Details":
        state = step.state
        head, options = store.steps.head(thread.id), store.options(state)
        branch = branch_so_far(head, store) if step.key == head.key else store.branch(state)
        outcome = next(branch.latest(Outcome)) if step.next is None else None
        last_sized = next((each for each in branch.latest(Record) if isinstance(each, Reply | Compaction)), None)
        family, tally = Family.at(step, store), latest_tally(step, branch)
        awaited = family.children if family else []
        queued = store.inbox(thread.id).waiting()
        return cls(
            **Listing.of(thread, head, store).model_dump(),
            step=step.number,
            node=step.node,
            next=step.next,
            task=branch.get(state.task.request, Request).text,
            mode=options.mode,
            model=options.target.model,
            harness=store.harness_id(state),
            agent=state.agent or None,
            queued=queued.text if queued else None,
            check=options.verify or state.task.check or None,
            phase=state.task.phase,
            todos=state.todos,
            waiting=waiting_at(step, store),
            answer=outcome.answer if outcome else None,
            changed_files=file_names(branch.changes(state.task.request)),
            warnings=outcome.warnings if outcome else list(filter(None, [thread.error or spent_time(state, store)])),
            notes=outcome.notes if outcome else [],
            proof=outcome.proof if outcome else None,
            children=[each.id for each in store.threads.children(thread.id)],
            progress=dict(Counter(_status_of_child(each, store) for each in awaited)),
            waiting_all=family.waits if family else [],
            attempts=tally.attempts,
            items=tally.items,
            workflow=state.task.workflow.name if state.task.workflow else None,
            stages=stage_results(step, branch),
            breakpoints=Breakpoints(store.home, thread).nodes,
            model_requests=state.task.steps,
            context_tokens=last_sized.usage.tokens if isinstance(last_sized, Reply) else 0,
            context_window=options.window(state),
            usage=sum(
                (each.usage for each in awaited), branch.usage(without={each.assignment.thread for each in awaited})
            ),
        )


class Checkpoint(BaseModel):
    """One step of a thread, as `eca history` lists it."""

    step: int
    id: str
    node: str | None
    summary: str
    evidence: list[str]
    next: str | None
    why: str
    at: datetime
    rewound: bool
    in_workflow: bool  # its node is then a stage, or one that begins or finishes the workflow
    usage: Usage | None
    seconds: float | None = None  # for how long its node ran
    children: dict[str, Status] = {}  # those that the step waited for, with how each ended

    @classmethod
    def of(cls, step: Step, *, rewound: bool = False, children: Mapping[str, Status] = {}) -> Self:
        return cls(
            step=step.number,
            id=step.id,
            node=step.node,
            summary=step.summary,
            evidence=list(step.evidence),
            next=step.next,
            why=step.why,
            at=_utc(step.at),
            rewound=rewound,
            in_workflow=step.is_workflow,
            usage=step.usage,
            seconds=step.seconds,
            children=dict(children),
        )


def children_at(step: Step, store: Store) -> dict[str, Status]:
    may_have_waited = step.is_workflow or step.node in ("run_children", "review")
    cited = store.log.get_many([id_of(ref) for ref in step.evidence]) if may_have_waited else {}
    return {
        child.thread: child.status
        for each in cited.values()
        if isinstance(each, ChildReports)
        for child in each.children
    }


def _status_of_child(child: Child, store: Store) -> Status:
    return status_of(child.thread, child.head, store) if child.thread and child.head and child.can_run else child.status


def _utc(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)
