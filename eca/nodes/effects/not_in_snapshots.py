"""Finds work that no snapshot holds. It exists only in one folder, and is left behind if the thread moves."""

import os
import socket
from collections.abc import Iterator

from eca.core.branch import Branch
from eca.core.records import Briefing, Evidence, Missing
from eca.core.text import join_names
from eca.nodes.context import RunContext
from eca.workspace.snapshots import TOO_LARGE


def files_not_in_snapshots(branch: Branch) -> list[str]:
    changes = (each for each in branch.changes() if each.after and each.after.kind == "skipped")
    return [each.path for each in changes]


def work_not_in_snapshots(branch: Branch) -> Iterator[str]:
    """Describe each kind of the thread's work that no snapshot holds, as a phrase for a message."""
    products = (name for each in branch.latest(Evidence) for name in (*each.new_products, *each.replaced_products))
    if files := sorted({*files_not_in_snapshots(branch), *products}):
        yield join_names(files)
    if any(TOO_LARGE in each.warnings for each in branch.latest(Evidence)):
        yield "what commands changed once the workspace was too large for snapshots"
    commits = {each.commit for each in branch.records if isinstance(each, Briefing | Evidence) and each.commit}
    if len(commits) > 1 or any(each.has_own_commits for each in branch.latest(Evidence)):
        yield "the model's commits"


def worker_folder_warnings(run: RunContext) -> Iterator[str]:
    """For a thread that workers run, warn about work that no snapshot holds, and say which folder has it."""
    if run.thread.repository and (work := "; ".join(work_not_in_snapshots(run.journal))):
        yield (
            f"No snapshot holds {work}. Each worker that ran the thread has kept its folder; "
            f"the latest is {run.workspace} on {socket.gethostname()}."
        )


def find_missing_files(run: RunContext) -> Missing | None:
    """Return a note about files that were left behind when the thread moved here, unless the model has been told."""
    if run.has_checked_missing_files:
        return None
    run.has_checked_missing_files = True
    reported = {name for each in run.journal.latest(Missing) for name in each.files}
    files = [
        name
        for name in files_not_in_snapshots(run.journal)
        if name not in reported and not os.path.lexists(run.workspace / name)
    ]
    return Missing(text=run.harness.note("missing", files=join_names(files)), files=files) if files else None
