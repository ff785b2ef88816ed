"""Tools that manage the todo list."""

from collections.abc import Iterable, Sequence

from eca.core.state import Todo, TodoStatus
from eca.tools.context import ToolContext, ToolError
from eca.tools.proposals import Observation
from eca.tools.registry import Effect, tool


@tool(Effect.READ)
def todo_add(context: ToolContext, content: str) -> Observation:
    """Add a todo. You cannot finish while one is open."""
    if not content.strip():
        raise ToolError("The todo is empty. Say what is to be done.")
    todos = with_new_todos(context.todos, [content])
    return Observation(f"Added todo {todos[-1].id}.", todos=todos)


@tool(Effect.READ)
def todo_update(context: ToolContext, id: int, status: TodoStatus) -> Observation:
    """Set a todo's status."""
    if not any(todo.id == id for todo in context.todos):
        raise ToolError(f"There is no todo {id}. The list is:\n{format_todos(context.todos)}")
    todos = [todo.model_copy(update={"status": status}) if todo.id == id else todo for todo in context.todos]
    still_open = ", ".join(str(todo.id) for todo in todos if todo.is_open) or "none"
    return Observation(f"Todo {id} is {status}. Still open: {still_open}.", todos=todos)


@tool(Effect.READ)
def todo_list(context: ToolContext) -> str:
    """List the todos."""
    return format_todos(context.todos)


def with_new_todos(todos: Sequence[Todo], contents: Iterable[str]) -> list[Todo]:
    """Return the todos followed by a new one for each of `contents`, numbered in sequence."""
    return [*todos, *(Todo(id=id, content=content.strip()) for id, content in enumerate(contents, len(todos) + 1))]


def format_todos(todos: Iterable[Todo]) -> str:
    """Format the todos, one per line."""
    return "\n".join(map(str, todos)) or "(no todos)"
