"""The `run_children` node: run the subagents of a reply, or the attempts or items of a task, and wait for them."""

import json
from collections import Counter
from collections.abc import Iterator

from eca.core.children import FAILED, SUCCEEDED, Assignment, Spawn, Tally
from eca.core.records import Jump
from eca.core.state import Split, State
from eca.core.text import count
from eca.nodes.children.delegations import calls_to_run_together
from eca.nodes.children.waiting import await_children, child_id
from eca.nodes.context import Report, RunContext


def run_children(state: State, run: RunContext) -> Report:
    task, split = state.task, state.task.split

    def make_spawn() -> Spawn:
        if split:
            return Spawn(relation=split.relation, children=list(_parts_to_run(split, state, run)))
        return Spawn(relation="delegate", children=list(calls_to_run_together(state, run)))

    children = await_children(make_spawn, state, run).children
    if split:
        split.left_to_merge, split.retry = len(children), False
    else:
        task.delegated = [each.position for each in children]
    statuses = ", ".join(f"{number} {status}" for status, number in Counter(each.status for each in children).items())
    return Report(f"Ran {count(len(children), split.relation if split else 'subagent')}: {statuses}")


def _parts_to_run(split: Split, state: State, run: RunContext) -> Iterator[Assignment]:
    """At first, every attempt or item. Later, those that were cut short and, for a retry, those that failed."""
    items = json.loads(run.store.blobs.get(split.items)) if split.items else [None] * split.attempts
    tally = next(run.journal.latest(Tally, state.task.request), None)
    # After a fork or a rewind, the earlier children belong to another branch.
    may_continue = tally is not None and not any(run.journal.latest(Jump, tally.id))
    for position, item in enumerate(items):
        earlier = (tally.items or tally.attempts)[position] if tally else None
        is_cut_short = earlier is not None and earlier.status not in (*SUCCEEDED, *FAILED)
        has_passed = bool(tally and tally.items and tally.items[position].passed)
        if earlier is None or (not has_passed and (is_cut_short or split.retry)):
            thread = earlier.thread if earlier and is_cut_short and may_continue else child_id(position, run)
            yield Assignment(thread=thread, position=position, item=item)
