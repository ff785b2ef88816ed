"""Which of a workflow's checks still say something about its files."""

from collections.abc import Iterator
from typing import NamedTuple

from eca.core.branch import Branch
from eca.core.files import file_names
from eca.core.records import Briefing, Check, FileChanges
from eca.core.stages import StageCommand, Visit
from eca.core.state import State
from eca.nodes.context import RunContext


class Checked(NamedTuple):
    record: int
    command: str
    passed: bool


def checks(journal: Branch, request: int) -> Iterator[Checked]:
    """The latest result of each check of the task, newest first."""
    seen = set()
    for record in reversed(journal.since(request)):
        if isinstance(record, Visit) and record.check_passed is not None:
            found = Checked(record.id, record.check, record.check_passed)
        elif isinstance(record, Check) and not record.outdated_by:
            found = Checked(record.id, record.command, record.ok)
        else:
            continue
        if found.command not in seen:
            seen.add(found.command)
            yield found


def snapshot_at(record: int, journal: Branch) -> str | None:
    taken = (each.snapshot for each in reversed(journal.before(record + 1)) if isinstance(each, Briefing | FileChanges))
    return next(filter(None, taken), None)


def changed_since(record: int, state: State, run: RunContext) -> list[str]:
    """The files that have changed since a record. Someone else's edit counts only in a file that the task changed."""
    journal, trees, now = run.journal, run.store.trees, state.snapshot
    changed = file_names(journal.changes(record + 1))
    if not (now and (then := snapshot_at(record, journal))):
        has_run = any(isinstance(each, StageCommand) for each in journal.since(record + 1))
        return ["files that are too many to watch"] if has_run and not changed else changed
    own = (name for name in file_names(journal.changes(state.task.request)) if name not in changed)
    return changed + [name for name in own if trees.find(then, name) != trees.find(now, name)]
