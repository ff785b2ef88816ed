"""The children of a thread that runs on workers. They go on the same queue, and the waiting parent holds no worker."""

from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.engine.children.family import Family
from eca.engine.children.stages import open_stage
from eca.engine.steps import spent_time


def has_budget(family: Family, head: Step, store: Store) -> bool:
    options = store.options(head.state)
    is_limited = options.max_tokens or options.max_cost
    return not (is_limited and options.spent_tokens_or_money(family.usage_with_parent(head, store)))


def is_out_of_budget(parent: str, store: Store) -> bool:
    options = store.options((head := store.steps.head(parent)).state)
    family = Family.at(head, store) if options.max_tokens or options.max_cost else None
    return family is not None and not has_budget(family, head, store)


def queue_next(parent: str, store: Store) -> bool:
    """Queue as many children as may run now or, if none is left to run, the parent.

    Call this in the transaction that ends the job of the parent or of a child. The lock on the parent's ticket makes
    those calls take turns, so the last of them always sees that no other job is left. Returns False if the thread is
    not waiting for children.
    """
    owner = store.threads.get(parent).owner  # a stage runs in its workflow's job
    has_job, top = store.queue.ticket(owner, for_update=True), store.steps.head(owner)
    stage = open_stage(top, store)
    head = store.steps.head(stage.thread) if stage else top
    family = Family.at(head, store) if stage or not top.is_workflow else None
    if has_job or not family or store.threads.get(owner).error or spent_time(top.state, store):
        return family is not None
    queued = store.queue.queued_children(owner)
    may_spend, are_created = has_budget(family, head, store), all(each.thread for each in family.children)
    ready = [
        each.assignment.thread for each in family.children if each.can_run and each.assignment.thread not in queued
    ]
    starting = ready[: max(0, store.options(head.state).jobs - len(queued))] if may_spend and are_created else []
    for child in starting:
        store.queue.add(child)
    if not (queued or starting or (family.waits and may_spend and are_created)):
        store.queue.add(owner, is_urgent=True)
    return True


def cancel_with_children(thread: str, store: Store) -> bool:
    """Take a thread and its children off the queue. Returns whether any of them was queued."""
    was_queued = store.queue.cancel(thread)
    while children := store.queue.queued_children(thread):  # one that was just ending may have queued the next
        for child in children:
            was_queued |= store.queue.cancel(child)
    return store.queue.cancel(thread) or was_queued
