"""Two threads side by side, from the step at which they part."""

from collections.abc import Sequence

from pydantic import BaseModel

from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.core.branch import Branch
from eca.core.records import Proof
from eca.core.state import Status, Usage
from eca.engine.history.diff import Diff
from eca.engine.status import branch_so_far
from eca.engine.views.threads import Checkpoint, Details


class Side(BaseModel):
    """One thread. Its steps, usage, time and patch cover only what came after the two parted."""

    thread: str
    status: Status
    answer: str | None
    proof: Proof | None
    steps: list[Checkpoint]
    model_requests: int
    usage: Usage
    seconds: float  # of work
    patch: str
    warnings: list[str]


class Comparison(BaseModel):
    shared_step: int | None  # the last that both have; None if they share no history
    sides: tuple[Side, Side]


def compare(store: Store, first: Thread, second: Thread) -> Comparison:
    ours, theirs = (store.steps.branch(store.steps.head(each.id)) for each in (first, second))
    shared = [one for one, other in zip(ours, theirs, strict=False) if one.key == other.key]
    base = store.branch(shared[-1].state) if shared else Branch([])
    sides = _side(first, ours, len(shared), base, store), _side(second, theirs, len(shared), base, store)
    return Comparison(shared_step=shared[-1].number if shared else None, sides=sides)


def _side(thread: Thread, steps: Sequence[Step], shared: int, base: Branch, store: Store) -> Side:
    details = Details.at(thread, steps[-1], store)
    branch = branch_so_far(steps[-1], store)
    own = steps[shared:]
    diff = Diff.between(base, branch, store)
    return Side(
        **details.model_dump(include={"status", "answer", "proof"}),
        thread=thread.id,
        steps=[Checkpoint.of(step) for step in own],
        model_requests=sum(step.agent_node in ("plan", "act") for step in own),
        usage=branch.usage(base.head + 1 if base.records else 0),
        seconds=round(sum(step.seconds or 0 for step in own), 3),
        patch=diff.patch.decode(errors="replace"),
        warnings=[*details.warnings, *diff.warnings],
    )
