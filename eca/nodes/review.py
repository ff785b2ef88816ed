"""The `review` node: have a read-only child with a fresh context read the task and the diff."""

import re
from collections.abc import Callable

from eca.core.children import Assignment, ChildReport, Ranking, Spawn
from eca.core.records import Request
from eca.core.state import State, Status
from eca.core.text import one_line
from eca.nodes.children.reviews import reviewable_diff
from eca.nodes.children.tally import latest_reports
from eca.nodes.children.waiting import await_children, child_id
from eca.nodes.context import Report, RunContext


def review(state: State, run: RunContext) -> Report:
    task = state.task
    text = "\n\n".join(reversed([each.text for each in run.journal.latest(Request, task.request)]))
    if task.split:
        reviewer = _choose_attempt(text, state, run)
    else:
        changes = run.journal.changes(task.request)
        reviewer = _ask(
            lambda: run.harness.note("review_task", task=text, diff=reviewable_diff(changes, run)), state, run
        )
    task.review = "read"
    return Report(f"The reviewer {reviewer.thread} {reviewer.status}: {one_line(reviewer.answer)}")


def _choose_attempt(text: str, state: State, run: RunContext) -> ChildReport:
    """The reviewer decides only between the attempts that the evidence cannot tell apart."""
    ranking, children = next(run.journal.latest(Ranking)), {each.thread: each for each in latest_reports(state, run)}

    def question() -> str:
        diffs = (
            f"Attempt {n}:\n{reviewable_diff(children[each].changes, run)}" for n, each in enumerate(ranking.best, 1)
        )
        return run.harness.note("review_attempts", task=text, diffs="\n\n".join(diffs))

    reviewer = _ask(question, state, run)
    choices = re.findall(r"BEST\W*(\d{1,3})\b", reviewer.answer) if reviewer.status is Status.ANSWERED else []
    if choices and 1 <= int(choices[-1]) <= len(ranking.best):
        best = ranking.best[int(choices[-1]) - 1]
        update = {"best": [best], "reason": f"{best} was chosen, because the reviewer {reviewer.thread} preferred it."}
    else:
        update = {"reason": f"{ranking.reason} The reviewer {reviewer.thread} named none."}
    run.journal.write(Ranking(**dict(ranking) | {"id": 0, "at": 0} | update))
    return reviewer


def _ask(question: Callable[[], str], state: State, run: RunContext) -> ChildReport:
    def make_spawn() -> Spawn:
        reviewer = Assignment(thread=child_id(0, run), position=0, task=question(), may_write=False)
        return Spawn(relation="review", children=[reviewer])

    return await_children(make_spawn, state, run).children[0]
