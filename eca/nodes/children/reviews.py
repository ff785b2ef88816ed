"""What a reviewer has said about a task."""

import re
from collections.abc import Iterator

from eca.core.children import ChildReport, ChildReports, Tally
from eca.core.state import State, Status
from eca.nodes.context import RunContext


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
