"""Finds the edits that someone made to a task's files after its check passed, as while the thread was stopped."""

from eca.core.files import file_names
from eca.core.records import Check, Outdated
from eca.core.state import State
from eca.nodes.context import RunContext
from eca.workspace.ignored import ROUTINE_FILES


def edited_since_check(state: State, run: RunContext) -> list[str]:
    journal, task = run.journal, state.task
    check = journal.get(task.checked, Check) if task.checked else None

    def compare() -> Outdated | None:
        if journal.is_behind() or not (check and check.ok and check.snapshot and task.changed):
            return None
        if (now := run.snapshots.take()) in (check.snapshot, None):
            return None
        by_later_tests, find = file_names(journal.changes(check.id + 1)), run.store.trees.find
        own = (name for name in file_names(journal.changes(task.request)) if not ROUTINE_FILES.match_file(name))
        files = [name for name in own if name not in by_later_tests and find(check.snapshot, name) != find(now, name)]
        return Outdated(files=files) if files else None

    return found.files if (found := journal.maybe(Outdated, compare)) else []
