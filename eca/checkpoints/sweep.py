"""Garbage collection. Forks share history, so data is deleted when no thread can reach it, whichever thread made it."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from sqlalchemy import Column, bindparam, delete, select, update

from eca.checkpoints.blobs import TREE_PREFIX
from eca.checkpoints.in_flight import INPUT_KINDS
from eca.checkpoints.store import Store
from eca.core.tables import BLOB, NOTEBOOK, RECORD, SCAN, STEP, THREAD

# A blob is kept if anything that looks like its digest is stored, so a new kind of record needs no code here.
_DIGEST = re.compile(rf'"({TREE_PREFIX}?[0-9a-f]{{40}})"')


def remove_threads(store: Store, threads: list[str], cited: set[int]) -> None:
    """Delete the threads, and the steps and records that only they reach.

    The records in `cited` are kept, but their ancestors may be deleted.
    """
    database = store.database
    with database.transaction(sync=True):
        for thread in threads:
            # Steps that a fork still needs are kept, under a thread id that no new thread can have.
            placeholder_id = f"removed {store.steps.head(thread).id}"
            database.write(update(STEP).where(STEP.c.thread == thread).values(thread=placeholder_id))
            parent = store.threads.get(thread).parent
            database.write(update(THREAD).where(THREAD.c.parent == thread).values(parent=parent, forked_at=None))
            database.write(update(THREAD).where(THREAD.c.parent.is_(None)).values(relation=None))
            store.inbox(thread).clear(store.inbox(thread).waiting())
            database.write(delete(THREAD).where(THREAD.c.id == thread))
        _sweep_records(store, _sweep_steps(store), cited)


def sweep_blobs(store: Store) -> None:
    """Delete the blobs that no step or record refers to.

    Call this only while nothing else writes, because a run stores a blob before the record that refers to it.
    """
    database = store.database
    with database.transaction(sync=True):
        texts = [*database.rows(select(STEP.c.state)), *database.rows(select(RECORD.c.data))]
        to_visit = {name for (text,) in texts for name in _DIGEST.findall(text)}
        unused = {name for (name,) in database.rows(select(BLOB.c.digest))}
        while to_visit:
            if (name := to_visit.pop()) in unused:
                unused.remove(name)
                if name.startswith(TREE_PREFIX):
                    to_visit.update(version.content for version in store.trees.entries(name).values())
        _delete(store, BLOB.c.digest, unused)
        database.write(delete(SCAN))
    database.shrink()


def _sweep_steps(store: Store) -> set[int]:
    """Delete the unreachable steps. Return the id of the head record of each step that remains."""
    thread_ids = {thread.id for thread in store.threads.all()}
    rows = store.database.rows(select(STEP.c.key, STEP.c.parent, STEP.c.thread, STEP.c.state))
    parents = {row.key: row.parent for row in rows}
    kept = _with_ancestors((row.key for row in rows if row.thread in thread_ids), parents)
    _delete(store, STEP.c.key, parents.keys() - kept)
    return {json.loads(row.state)["head"] for row in rows if row.key in kept}


def _sweep_records(store: Store, heads: set[int], cited: set[int]) -> None:
    rows = store.database.rows(select(RECORD.c.id, RECORD.c.parent, RECORD.c.kind))
    children = defaultdict(list)
    for row in rows:
        if row.kind not in INPUT_KINDS:
            children[row.parent].append(row.id)
    # The records that a killed node wrote are descendants of its thread's head, and resuming needs them.
    tips = [json.loads(step.stored_state)["head"] for step in store.steps.heads().values()]
    for tip in tips:
        tips += children[tip]
    parents = {row.id: row.parent for row in rows}
    tips += (head for (head,) in store.database.rows(select(NOTEBOOK.c.head)))
    unreachable = parents.keys() - _with_ancestors([*heads, *tips], parents)
    for record in unreachable & cited:
        store.database.write(update(RECORD).where(RECORD.c.id == record).values(parent=None))
    _delete(store, RECORD.c.id, unreachable - cited)


def _with_ancestors(tips: Iterable[int | None], parents: Mapping[int, int | None]) -> set[int]:
    found: set[int] = set()
    for key in tips:
        while key is not None and key not in found:
            found.add(key)
            key = parents[key]
    return found


def _delete(store: Store, column: Column[object], keys: Iterable[object]) -> None:
    if rows := [{"to_delete": key} for key in keys]:
        store.database.write(delete(column.table).where(column == bindparam("to_delete")), rows)
