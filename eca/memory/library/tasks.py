"""Reads the progress of the work from the log, and formats it as lines for a prompt or as a flowchart."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal

from pydantic import BaseModel

from eca.core.branch import Branch
from eca.core.files import file_names
from eca.core.records import Check, Evidence, Outcome, Record, Request, Result, Said, Verdict
from eca.core.state import Todo
from eca.core.text import join_names, one_line
from eca.memory.checks import is_check


class TaskNode(BaseModel):
    kind: Literal["goal", "todo", "change", "check", "verdict", "outcome"]
    text: str
    ref: str
    status: Literal["open", "good", "bad", ""] = ""


def task_nodes(branch: Branch) -> list[TaskNode]:
    """List a branch's goals, todos, changes, checks, verdicts and outcomes, in order.

    A user's message is a goal if work follows it. Consecutive changes are merged into one node.
    """
    nodes: list[TaskNode] = []
    goal: TaskNode | None = None
    changed: list[str] = []
    todos: dict[int, TaskNode] = {}
    for record in branch.records:
        if isinstance(record, Request) or (isinstance(record, Said) and record.role == "user"):
            goal = TaskNode(kind="goal", text=one_line(record.text, 200), ref=record.ref)
        if goal and isinstance(record, Request | Evidence | Verdict):
            nodes.append(goal)
            goal = None
        for todo in getattr(record, "todos", None) or ():
            if todo.id not in todos:
                todos[todo.id] = TaskNode(kind="todo", text="", ref="")
                nodes.append(todos[todo.id])
            _update(todos[todo.id], todo, record)
        if isinstance(record, Evidence) and (names := file_names(record.changes)):
            changed = [*changed, *names] if nodes and nodes[-1].kind == "change" and nodes.pop() else names
            nodes.append(
                TaskNode(kind="change", text=f"changed {join_names(list(dict.fromkeys(changed)), 5)}", ref=record.ref)
            )
        nodes += _result_nodes(record)
    return nodes


def task_state(nodes: Sequence[TaskNode]) -> list[str]:
    """Format the latest goal, the open todos, and the latest change, check and verdict, one per line."""
    latest = {node.kind: node for node in nodes if node.kind != "todo"}
    open_todos = [node for node in nodes if node.status == "open"][:20]
    kept = {id(node) for node in (*latest.values(), *open_todos)}
    return [f"[{node.ref}] {node.kind}: {node.text}" for node in nodes if id(node) in kept]


def task_map(nodes: Sequence[TaskNode]) -> str:
    """Draw the nodes as a Mermaid flowchart: the events in a chain, and each todo attached to its goal."""
    lines, goal = ["flowchart TD"], None
    for number, node in enumerate(nodes):
        # Escape special characters as codes such as `#35;`, so that Mermaid does not read them as syntax or HTML.
        label = re.sub(r"[^\w .,:/-]", lambda found: f"#{ord(found[0])};", f"{one_line(node.text, 80)} ({node.ref})")
        shape = '(["{}"])' if node.kind in ("goal", "outcome") else '["{}"]'
        lines.append(f"    n{number}{shape.format(label)}{f':::{node.status}' if node.status else ''}")
        goal = number if node.kind == "goal" else goal
        if node.kind == "todo" and goal is not None:
            lines.append(f"    n{goal} -.-> n{number}")
    events = (number for number, node in enumerate(nodes) if node.kind != "todo")
    lines += (f"    n{one} --> n{other}" for one, other in pairwise(events))
    colours = {"open": "#b8860b", "good": "#2e8b57", "bad": "#cd3131"}
    return "\n".join(
        [*lines, *(f"    classDef {name} stroke:{colour},stroke-width:2px" for name, colour in colours.items())]
    )


def _update(node: TaskNode, todo: Todo, record: Record) -> None:
    if node.text != (text := one_line(str(todo), 200)):
        node.text, node.ref, node.status = text, record.ref, "open" if todo.is_open else "good"


def _result_nodes(record: Record) -> Iterator[TaskNode]:
    if isinstance(record, Check) or (isinstance(record, Result) and is_check(record.command)):
        text = f"{one_line(record.command)}: {record.outcome if record.ending else 'exit code unknown'}"
        status: Literal["good", "bad"] = "good" if record.exit_code == 0 else "bad"
        yield TaskNode(kind="check", text=text, ref=record.ref, status=status)
    elif isinstance(record, Verdict):
        text = one_line(f"{'accepted' if record.accepted else 'refused'}: {record.reason}", 200)
        yield TaskNode(kind="verdict", text=text, ref=record.ref, status="good" if record.accepted else "bad")
    elif isinstance(record, Outcome):
        yield TaskNode(kind="outcome", text=record.status, ref=record.ref)
