"""What a reviewer is shown, and what it has said about a task."""

import os
import re
from collections.abc import Iterator, Sequence

from eca.config.privacy import Privacy
from eca.core.children import ChildReport, ChildReports, Tally
from eca.core.files import Change, Version
from eca.core.git import git, head_commit, repository_root
from eca.core.state import State, Status
from eca.core.text import head_and_tail, join_names
from eca.nodes.context import RunContext
from eca.proof.changes import Content
from eca.proof.git_changes import edits_since
from eca.workspace.diffs import patch
from eca.workspace.snapshots import MAX_FILE_BYTES

_MAX_DIFF_CHARS = 100_000


def reviewable_diff(changes: Sequence[Change], run: RunContext) -> str:
    """A command may have changed a private file, which a reviewer or a CI log must not be shown."""
    privacy = Privacy(run.workspace)
    listed = [each for each in changes if not privacy.is_hidden(run.workspace / each.path)]
    left_out = [each.path for each in listed if each.why_not_covered or privacy.is_secret(run.workspace / each.path)]
    shown = patch((each for each in listed if each.path not in left_out), run.store.blobs)
    diff = head_and_tail(shown.decode(errors="replace"), _MAX_DIFF_CHARS)
    return f"{diff}\n[Also changed, and not shown: {join_names(left_out, 30)}]" if left_out else diff


def uncommitted_changes(run: RunContext) -> list[Change]:
    """All that differs from the repository's HEAD, untracked files included. Before the first commit, all is new."""
    empty_tree = git(run.workspace, "hash-object", "-t", "tree", os.devnull) if repository_root(run.workspace) else None
    commit, secret = head_commit(run.workspace) or (empty_tree or "").strip(), run.settings.secret.encode()

    def version(content: Content | None) -> Version | None:
        if content is None:
            return None
        if len(content.data) > MAX_FILE_BYTES or (secret and secret in content.data):
            return Version("skipped", "it is not stored")
        return Version("link" if content.is_link else "file", run.store.blobs.put(content.data), content.mode)

    edits = edits_since(commit, run.workspace)[0] if commit else []
    return [Change(each.path, version(each.before), version(each.after)) for each in edits]


def latest_reviewer(state: State, run: RunContext) -> ChildReport | None:
    rounds = (each for each in run.journal.latest(ChildReports, state.task.request) if each.relation == "review")
    return next((each.children[0] for each in rounds), None)


def has_findings(reviewer: ChildReport) -> bool:
    """Any answer but a plain approval counts, so that no finding is lost."""
    return reviewer.status is Status.ANSWERED and not re.fullmatch(r"\W*approved\W*", reviewer.answer, re.IGNORECASE)


def review_notes(state: State, run: RunContext) -> Iterator[str]:
    """For the outcome: what the reviewer found, or why an attempt won."""
    reviewer = latest_reviewer(state, run)
    if state.task.split:
        yield from filter(None, (tally.reason for tally in list(run.journal.latest(Tally, state.task.request))[:1]))
    elif reviewer and has_findings(reviewer):
        yield f"The reviewer's findings went back to the model. `eca show {reviewer.thread}` has them."
    elif reviewer and reviewer.status is Status.ANSWERED:
        yield f"The reviewer, {reviewer.thread}, approved."


def review_warnings(state: State, run: RunContext) -> Iterator[str]:
    if (reviewer := latest_reviewer(state, run)) and reviewer.status is not Status.ANSWERED:
        yield f"There was no review: {reviewer.thread} ended as {reviewer.status}. {reviewer.why_it_failed}"
