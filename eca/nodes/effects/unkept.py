"""Work that only one folder holds, because no snapshot does. It does not follow a thread to another folder."""

import os
import socket
from collections.abc import Iterator

from eca.core.branch import Branch
from eca.core.records import Briefing, Evidence, Missing
from eca.core.text import some
from eca.nodes.context import RunContext
from eca.workspace.snapshots import TOO_LARGE


def unkept_files(branch: Branch) -> list[str]:
    changes = (each for each in branch.changes() if each.after and each.after.kind == "skipped")
    return [each.path for each in changes]


def unkept_work(branch: Branch) -> Iterator[str]:
    """Each kind of it that the thread has, in words."""
    products = (name for each in branch.latest(Evidence) for name in (*each.new_products, *each.replaced_products))
    if files := sorted({*unkept_files(branch), *products}):
        yield some(files)
    if any(TOO_LARGE in each.warnings for each in branch.latest(Evidence)):
        yield "what commands changed once the workspace was too large for snapshots"
    commits = {each.commit for each in branch.records if isinstance(each, Briefing | Evidence) and each.commit}
    if len(commits) > 1 or any(each.has_own_commits for each in branch.latest(Evidence)):
        yield "the model's commits"


def where_unkept(run: RunContext) -> Iterator[str]:
    """For the outcome of a worker's thread, whose folder the user does not know."""
    if run.thread.repository and (work := "; ".join(unkept_work(run.journal))):
        yield (
            f"No snapshot holds {work}. Each worker that ran the thread has kept its folder; "
            f"the latest is {run.workspace} on {socket.gethostname()}."
        )


def find_missing(run: RunContext) -> Missing | None:
    """The files that were left behind when the thread came to this folder, unless the model has been told."""
    if run.has_looked_for_missing:
        return None
    run.has_looked_for_missing = True
    told = {name for each in run.journal.latest(Missing) for name in each.files}
    files = [
        name for name in unkept_files(run.journal) if name not in told and not os.path.lexists(run.workspace / name)
    ]
    return Missing(text=run.harness.note("missing", files=some(files)), files=files) if files else None
