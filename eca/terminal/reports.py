"""What the reading commands print."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from pydantic import BaseModel
from rich.text import Text

from eca.core.state import Status
from eca.core.text import count, one_line, some
from eca.engine.status import how_to_continue
from eca.engine.views import Checkpoint, Details, Listing
from eca.terminal import pieces
from eca.terminal.pieces import line
from eca.terminal.safety import json_text

V = TypeVar("V", bound=BaseModel | Sequence[BaseModel])
_LEVELS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "problem": ("✗", "red")}


def present(value: V, render: Callable[[V], Iterable[Text]], *, as_json: bool) -> None:
    if as_json:
        print(json_text(value, indent=2))
    else:
        pieces.console().print(Text("\n").join(render(value)))


def threads(listings: Sequence[Listing]) -> Iterator[Text]:
    if not listings:
        yield line('No threads yet. Start one with: eca run "TASK"')
    width = max((len(each.id) for each in listings), default=0)
    for each in listings:
        yield line(
            (f"{each.id:<{width}}  ", "bold"),
            (f"{each.status:<12}", pieces.STATUS_STYLES[each.status]),
            (f"{each.updated.astimezone():%Y-%m-%d %H:%M}  ", "dim"),
            one_line(each.title, 50),
            (f"  {each.workspace}", "dim"),
        )


def details(thread: Details) -> Iterator[Text]:
    yield line((thread.id, "bold"), " ", (thread.status, pieces.STATUS_STYLES[thread.status]))
    facts = {
        "task": one_line(thread.task, 300),
        "workspace": thread.workspace,
        "runs with": f"{thread.model}, {thread.mode} mode, harness {thread.harness}",
        "step": f"{thread.step} ({thread.node or 'input'})" + (f", next {thread.next}" if thread.next else ""),
        "phase": thread.phase,
        "check": thread.check,
        "changed": some(thread.changed_files, 30),
        "this task": count(thread.model_requests, "model request"),
        "usage": pieces.usage(thread.usage),
    }
    yield from (line((f"  {name:<11}", "dim"), value) for name, value in facts.items() if value)
    yield from pieces.todos(thread.todos)
    if thread.answer:
        yield line(f"\n{thread.answer}")
    yield from (line((text, "green")) for text in thread.notes)
    yield from (line(("Warning: ", "yellow"), text) for text in thread.warnings)
    if thread.waiting:
        yield from pieces.question(thread.waiting)
    if thread.status in (Status.WAITING, Status.INTERRUPTED, Status.ERROR):
        yield line("Continue with: ", (" or ".join(how_to_continue(thread.id, thread.waiting)), "bold"))


def history(checkpoints: Sequence[Checkpoint]) -> Iterator[Text]:
    for each in checkpoints:
        yield line(
            (f"{each.step:>4} ", "dim"),
            (f"{each.node or 'input':<14}", "cyan" if each.node else "bold"),
            one_line(each.summary, 120),
            (f" [{' '.join(each.evidence)}]" if each.evidence else "", "magenta"),
            (f" → {each.why}", "dim"),
        )


def finding(subject: str, level: str, text: str) -> None:
    pieces.console().print(line(_LEVELS[level], (f" {subject:<10}", "bold"), text))
