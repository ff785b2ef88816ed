"""Removing threads, and the stored content that only they refer to."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from eca.checkpoints.store import Store
from eca.checkpoints.sweep import remove_threads, sweep_blobs
from eca.core.errors import UsageError
from eca.core.locks import Busy
from eca.core.text import join_names
from eca.engine.breakpoints import Breakpoints
from eca.engine.children.family import waiting_parent
from eca.engine.children.folders import remove_copy, unmergeable_work
from eca.memory.facts import detach_facts
from eca.memory.search.index import empty_index
from eca.processes.jobs import Jobs
from eca.processes.named import Processes
from eca.proof.baseline import remove_baselines


@dataclass(frozen=True)
class Collected:
    removed: list[str]
    freed_bytes: int
    warnings: list[str]


def choose(store: Store, named: Sequence[str], days: float | None) -> list[str]:
    """List the threads to remove: those named, and those that finished over `days` ago.

    A thread that could still be continued is never chosen for its age alone. Children go with their parent.
    """
    chosen = [store.threads.get(thread).id for thread in named]
    for thread in chosen:
        if (parent := waiting_parent(store.threads.get(thread), store)) and parent not in chosen:
            raise UsageError(
                f"Thread {parent} is waiting for {thread}. Remove {parent}, which removes its children too."
            )
    if days is not None:
        cutoff = time.time() - days * 86_400
        old = {name for name, head in store.steps.heads().items() if head.next is None and head.at < cutoff}
        chosen += (each.id for each in store.threads.all() if each.id in old and not each.is_child)
    children = [each.id for parent in chosen for each in store.threads.children(parent)]
    grandchildren = [each.id for parent in children for each in store.threads.children(parent)]
    return list(dict.fromkeys([*chosen, *children, *grandchildren]))


def collect(store: Store, threads: list[str]) -> Collected:
    """Remove the threads, and then the stored content that nothing refers to any more."""
    home, warnings = store.home, []
    size = store.database.size()
    with ExitStack() as locks:
        # A batch can have more children than a process can have locks. Its parent's lock keeps them from running.
        found = [store.threads.get(thread) for thread in threads]
        for each in found:
            if not (each.is_child and each.parent in threads) or store.is_in_use(each.id):
                locks.enter_context(store.writing(each.id))
        for thread in threads:
            if stopped := Processes(home.processes(thread), {}).stop_running():
                warnings.append(f"Stopped the background processes of {thread}: {join_names(stopped)}.")
            for folder in (home.jobs(thread), home.processes(thread), home.notifications(thread)):
                Jobs(folder, {}).clear()
            store.queue.cancel(thread)
        for each in (each for each in found if not each.is_stage):
            Breakpoints(home, each).remove()
        for child in (each for each in found if each.is_child and not each.is_stage):
            if Path(child.workspace).is_dir() and not child.repository and (left := unmergeable_work(child, store)):
                warnings.append(f"The copy at {child.workspace} is kept, as it alone holds {join_names(left)}.")
            else:
                remove_copy(child.id, home)
        with store.database.transaction(sync=True):
            store.database.lock_for_transaction()
            remove_threads(store, threads, cited=detach_facts(store.database, threads))
            if threads:
                empty_index(store.database)
    remove_baselines(home)
    try:
        with store.sweeping():
            sweep_blobs(store)
    except Busy:
        warnings.append("Another eca process is running, so stored files were not freed. Run `eca gc` again later.")
    return Collected(threads, max(0, size - store.database.size()), warnings)
