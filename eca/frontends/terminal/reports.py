"""What the reading commands print."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel
from rich.console import Console
from rich.text import Text

from eca.core.state import Status
from eca.core.text import count, one_line, some, uncoloured
from eca.engine.status import how_to_continue
from eca.engine.views.threads import Checkpoint, Details, Listing
from eca.frontends.terminal import pieces
from eca.frontends.terminal.escaping import json_text
from eca.frontends.terminal.pieces import line
from eca.graph.agent import AGENT

if TYPE_CHECKING:
    from eca.engine.views.inspection import EvidenceView, StepDetails

V = TypeVar("V", bound=BaseModel | Sequence[BaseModel])
_LEVELS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "problem": ("✗", "red")}


def present(value: V, render: Callable[[V], Iterable[Text]], *, as_json: bool) -> None:
    if as_json:
        print(json_text(value, indent=2))
    else:
        show(render(value))


def show(lines: Iterable[Text]) -> None:
    pieces.console().print(Text("\n").join(lines))


def present_patch(patch: str) -> None:
    show(pieces.diff(patch, indent=""))


def threads(listings: Sequence[Listing]) -> Iterator[Text]:
    if not listings:
        yield line('No threads yet. Start one with: eca run "TASK"')
    forks = defaultdict(list)
    for each in listings:
        forks[each.parent].append(each)
    rows = [row for root in forks[None] for row in _family(root, forks)]
    width = max((len(twig + each.id) for twig, each in rows), default=0)
    for twig, each in rows:
        yield line(
            (twig, "dim"),
            (f"{each.id:<{width - len(twig)}}  ", "bold"),
            (f"{each.status:<12}", pieces.STATUS_STYLES[each.status]),
            (f"{each.updated.astimezone():%Y-%m-%d %H:%M}  ", "dim"),
            one_line(each.title, 50) if each.forked_at is None else f"forked at step {each.forked_at}",
            (f"  {each.repository or each.workspace}", "dim"),
        )


def _family(
    thread: Listing, forks: Mapping[str | None, list[Listing]], twig: str = "", trunk: str = ""
) -> Iterator[tuple[str, Listing]]:
    yield twig, thread
    for each in (children := forks.get(thread.id, [])):
        last = each is children[-1]
        yield from _family(each, forks, trunk + ("└─ " if last else "├─ "), trunk + ("   " if last else "│  "))


def details(thread: Details) -> Iterator[Text]:
    yield line((thread.id, "bold"), " ", (thread.status, pieces.STATUS_STYLES[thread.status]))
    facts = {
        "task": one_line(thread.task, 300),
        "repository": thread.repository,
        "workspace": thread.workspace,
        "runs with": f"{thread.model}, {thread.mode} mode, harness {thread.harness}",
        "agent": thread.agent,
        "queued": one_line(thread.queued or "", 300),
        "step": f"{thread.step} ({thread.node or 'input'})" + (f", next {thread.next}" if thread.next else ""),
        "phase": thread.phase,
        "check": thread.check,
        "changed": some(thread.changed_files, 30),
        "this task": count(thread.model_requests, "model request"),
        "window": f"{thread.context_window:,} tokens" if thread.context_window else None,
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
        yield from pieces.ways_on(how_to_continue(thread.id, thread.waiting))


def recap(thread: Details, console: Console) -> Iterator[Text]:
    """Where a thread was left, for someone who comes back to it."""
    from eca.frontends.terminal.markdown import markdown  # its parser would slow the commands that print none

    status = (thread.status, pieces.STATUS_STYLES[thread.status])
    yield line((f"Thread {thread.id} · ", "dim"), status, (f" · {thread.workspace}", "dim"))
    yield from pieces.said(thread.task)
    yield from markdown(thread.answer or "", console)


def moment(at: "StepDetails") -> Iterator[Text]:
    yield from details(at)
    yield line(("\nState", "bold"))
    yield line(json.dumps(at.state, indent=2, ensure_ascii=False))
    title = (
        "The request that this step sent" if at.request_sent else "This step sent no request. The conversation stood so"
    )
    yield line((f"\n{title}", "bold"), (" (--json gives it exactly, with the tools' schemas)", "dim"))
    yield from (line(json.dumps(item, indent=2, ensure_ascii=False)) for item in at.request.get("input", ()))
    for message in at.request.get("messages", ()):
        yield line((f"\n[{message['role']}]", "cyan"), f"\n{message['content']}" if message.get("content") else "")
        for call in message.get("tool_calls", ()):
            yield line(("› " + call["function"]["name"], "bold"), f" {call['function']['arguments']}")


def exhibit(evidence: "EvidenceView") -> Iterator[Text]:
    yield line((evidence.ref, "bold magenta"), f" {evidence.kind}")
    fields = {name: value for name, value in evidence.record.items() if value not in (None, "", [], {})}
    text = fields.pop("text", "")
    for name, value in fields.items():
        if name not in ("changes", "full", "seen", "tools", "call"):
            yield line(
                (f"  {name:<14}", "dim"), value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            )
    yield line(uncoloured(evidence.output or str(text)))
    yield from pieces.diff(evidence.diff, indent="")


def history(checkpoints: Sequence[Checkpoint]) -> Iterator[Text]:
    screen = pieces.console()
    for each in checkpoints:
        label = line((f"{each.step:>4} ", "dim"), (f"{each.node or 'input':<14}", "cyan" if each.node else "bold"))
        had_a_choice = each.node is None or len(AGENT.edges.get(each.node, ())) > 1
        story = line(
            "(rewound) " * each.rewound + one_line(each.summary, 120),
            (f" [{' '.join(each.evidence)}]" if each.evidence else "", "magenta"),
            (f" ({pieces.usage(each.usage)})" if each.usage else "", "dim"),
            (f" → {each.why}" if had_a_choice else "", "dim"),
        )
        # Piped, a step stays on one line, for grep.
        rows = story.wrap(screen, max(20, screen.width - len(label))) if screen.is_terminal else [story]
        yield label + Text("\n" + " " * len(label)).join(rows)


def arrival(what: str, thread: Details, undo: str = "") -> None:
    """After a fork or a rewind: what was done, and the ways on from there."""
    ways = [
        *(how_to_continue(thread.id, thread.waiting) if thread.next else ()),
        f'eca run "TASK" --thread {thread.id}',
    ]
    lines = [line(what), *(pieces.question(thread.waiting) if thread.waiting else ()), *pieces.ways_on(ways)]
    show([*lines, *([line("    Undo with: ", (undo, "bold"))] if undo else ())])


def finding(subject: str, level: str, text: str) -> None:
    pieces.console().print(line(_LEVELS[level], (f" {subject:<10}", "bold"), text))
