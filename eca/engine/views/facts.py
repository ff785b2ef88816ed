"""Remembered facts, each with the steps of its thread that hold its sources."""

from collections.abc import Sequence

from eca.checkpoints.store import Store
from eca.engine.admin.memories import FactWithSources


class FactWithSteps(FactWithSources):
    steps: dict[str, int]  # by the ref of a source; empty if the fact has no thread


def with_steps(facts: Sequence[FactWithSources], store: Store) -> list[FactWithSteps]:
    first_to_cite = {
        thread: {ref: step.number for step in reversed(store.steps.all(thread)) for ref in step.evidence}
        for thread in {fact.thread for fact in facts if fact.thread}
    }
    found = []
    for fact in facts:
        steps = first_to_cite.get(fact.thread or "", {})
        found.append(FactWithSteps(**dict(fact), steps={ref: steps[ref] for ref in fact.sources if ref in steps}))
    return found
