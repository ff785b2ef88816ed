"""A task's todos and phases, or a workflow's stages, as the entries of a plan."""

from acp import schema

from eca.core.events import StageProgress
from eca.core.state import State, Todo


def task_plan(state: State) -> list[schema.PlanEntry]:
    """The task's todos and any earlier ones that are still open, and then the phases that have not begun."""
    todos = [_todo_entry(todo) for todo in state.todos if todo.is_open or todo.id >= state.task.first_todo]
    return [*todos, *(_entry(f"Phase: {phase.title}", "pending") for phase in state.task.phases_left)]


def stage_plan(event: StageProgress) -> list[schema.PlanEntry]:
    statuses = {name: visit.status if visit else "" for name, visit in event.stages.items()}
    statuses[event.stage] = event.status
    shown: dict[str, schema.PlanEntryStatus] = {"running": "in_progress", "passed": "completed"}
    return [
        _entry(f"{name} (failed)" if status == "failed" else name, shown.get(status, "pending"))
        for name, status in statuses.items()
    ]


def _todo_entry(todo: Todo) -> schema.PlanEntry:
    if todo.status == "skipped":
        return _entry(f"{todo.content} (skipped)", "completed")
    return _entry(todo.content, todo.status)


def _entry(content: str, status: schema.PlanEntryStatus) -> schema.PlanEntry:
    return schema.PlanEntry(content=content, priority="medium", status=status)
