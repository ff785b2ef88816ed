"""Reminders for the model. Each is given once per task, and is only advice: it never blocks a call."""

import re
from collections.abc import Iterator

from eca.core.records import Request
from eca.core.state import State
from eca.nodes.context import RunContext

_QUESTION = re.compile(
    r"\W*(please\W+)?(what|where|which|who|why|when|how|is|are|does|do you|explain|describe|summari[sz]e|show|list|"
    r"read|tell me)\b|.*[?\uff1f]\s*$",
    re.IGNORECASE | re.DOTALL,
)
_WORK_REQUEST = re.compile(
    r"\b(fix|add|change|implement|write|create|make|update|refactor|rename|remove|delete|build|run|debug|migrate|"
    r"audit|review|investigate|every|all)\b",
    re.IGNORECASE,
)
_MAX_QUESTION_CHARS = 300


def due_reminders(state: State, run: RunContext) -> Iterator[tuple[str, str]]:
    """Yield the name and text of each reminder that applies now. The caller uses the name to give it only once."""
    task, control, note = state.task, run.harness.control, run.harness.note
    if not task.acting and is_simple_question(run.journal.get(task.request, Request).text):
        if task.steps >= control.exploration_limit:
            yield "answer now", note("answer_now")
        elif task.steps >= control.exploration_reminder:
            yield "exploring", note("exploring")
    if task.changed >= control.files_before_todos and len(state.todos) < task.first_todo and "todo_add" in run.tools:
        yield "make todos", note("make_todos", files=task.changed)
    budget = run.options.request_budget(run.harness)
    for share in control.budget_reminders:
        if task.steps >= share * budget:
            yield f"{share:.0%} of {budget} steps", note("budget", used=task.steps, steps=budget)


def is_simple_question(request: str) -> bool:
    """Guess from its wording whether a request is a simple question. A wrong guess costs only a reminder."""
    return len(request) <= _MAX_QUESTION_CHARS and bool(_QUESTION.match(request)) and not _WORK_REQUEST.search(request)
