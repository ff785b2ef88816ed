"""The options that split a task into attempts or items. They are checked before anything is stored or spent."""

import json
from pathlib import Path

from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.config.options import ThreadOptions
from eca.core.errors import UsageError
from eca.core.state import MAX_ATTEMPTS, Split
from eca.engine.args import RunArgs
from eca.engine.children.folders import require_copies
from eca.nodes.children.items import checked_items
from eca.workspace.commits import branch_for_commits


def split_for(args: RunArgs, thread: Thread, options: ThreadOptions, store: Store, secret: str) -> Split | None:
    if args.commit and args.each is None:
        raise UsageError("--commit commits the items of a batch. Give --each too.")
    if args.each is None and args.attempts < 2:
        return None
    if thread.is_child:
        raise UsageError(f"Thread {thread.id} is a child thread, and cannot have children. Start a new thread.")
    if args.each is None:
        if args.attempts > MAX_ATTEMPTS:
            raise UsageError(f"A task can have up to {MAX_ATTEMPTS} attempts. Ask for fewer.")
        split, children = Split(relation="attempt", attempts=args.attempts), args.attempts
    else:
        items = _checked_items(args, secret)
        split = Split(relation="item", items=store.blobs.put(json.dumps(items).encode()))
        children = len(items)
    if thread.repository and args.commit:
        raise UsageError(
            "--commit would leave its commits on a worker. Leave it out, and take the work with `eca diff`."
        )
    if not thread.repository:
        split.commit_on = branch_for_commits(Path(thread.workspace)) if args.commit else None
        require_copies(Path(thread.workspace), store.home, min(options.jobs, children) + 1)
    return split


def is_split_alike(split: Split | None, args: RunArgs, store: Store) -> bool:
    """Whether a stored task was split as these options say."""
    items = json.loads(store.blobs.get(split.items)) if split and split.items else None
    attempts = split.attempts if split and split.attempts else 1
    return (items, attempts) == (None if args.each is None else _checked_items(args, ""), args.attempts)


def _checked_items(args: RunArgs, secret: str) -> list[str]:
    if args.attempts > 1 or args.flags.get("review"):
        raise UsageError("An item cannot have children of its own, so --each does not go with --attempts or --review.")
    if not (items := checked_items(args.each or (), "the list for --each", secret)):
        raise UsageError("The list for --each is empty. Put one item on each line.")
    return items
