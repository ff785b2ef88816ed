"""Renders the reports that commands such as `eca threads`, `eca show` and `eca history` print."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel
from rich.console import Console
from rich.text import Text

from eca.core.state import Status
from eca.core.text import count, join_names, one_line, uncoloured
from eca.engine.status import how_to_continue
from eca.engine.views.threads import Checkpoint, Details, Listing
from eca.frontends.terminal import children, pieces, stages
from eca.frontends.terminal.escaping import json_text
from eca.frontends.terminal.pieces import line
from eca.graph.agent import AGENT

if TYPE_CHECKING:
    from eca.engine.views.inspection import EvidenceView, StepDetails

V = TypeVar("V", bound=BaseModel | Sequence[BaseModel])
_LEVELS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "problem": ("✗", "red")}


def present(value: V, render: Callable[[V], Iterable[Text]], *, as_json: bool) -> None:
    """Print a value as JSON, or else as the lines that `render` makes of it."""
    if as_json:
        print(json_text(value, indent=2))
    else:
        show(render(value))


def show(lines: Iterable[Text]) -> None:
    pieces.console().print(Text("\n").join(lines))


def present_patch(patch: str) -> None:
    show(pieces.diff(patch, indent=""))


def threads(listings: Sequence[Listing], *, is_filtered: bool = False) -> Iterator[Text]:
    """Render one line for each thread, with each fork or child under its parent."""
    if not listings:
        yield line("No thread matches." if is_filtered else 'No threads yet. Start one with: eca run "TASK"')
    forks, listed = defaultdict(list), {each.id for each in listings}
    for each in listings:
        forks[each.parent if each.parent in listed else None].append(each)
    rows = [row for root in forks[None] for row in _with_forks(root, forks)]
    width = max((len(prefix + each.id) for prefix, each in rows), default=0)
    for prefix, each in rows:
        yield line(
            (prefix, "dim"),
            (f"{each.id:<{width - len(prefix)}}  ", "bold"),
            (f"{each.status:<12}", pieces.STATUS_STYLES[each.status]),
            (f"{each.updated.astimezone():%Y-%m-%d %H:%M}  ", "dim"),
            _description(each),
            (f"  {each.repository or each.workspace}" if each.relation in (None, "fork") else "", "dim"),
        )


def _description(thread: Listing) -> str:
    if thread.forked_at is not None:
        return f"forked at step {thread.forked_at}"
    title = one_line(thread.title, 50)
    return title if thread.relation in (None, "fork") else f"{thread.relation}: {title}"


def _with_forks(
    thread: Listing, forks: Mapping[str | None, list[Listing]], prefix: str = "", indent: str = ""
) -> Iterator[tuple[str, Listing]]:
    """Yield a thread and then its forks, depth first, each with the prefix that draws the tree."""
    yield prefix, thread
    for each in (below := forks.get(thread.id, [])):
        last = each is below[-1]
        yield from _with_forks(each, forks, indent + ("└─ " if last else "├─ "), indent + ("   " if last else "│  "))


def details(thread: Details) -> Iterator[Text]:
    """Render a thread's state, todos, answer and open question, for `eca show`."""
    yield line((thread.id, "bold"), " ", (thread.status, pieces.STATUS_STYLES[thread.status]))
    is_split = thread.items or thread.attempts or thread.workflow
    facts = {
        "task": one_line(thread.task, 300),
        "workflow": thread.workflow,
        "parent": thread.parent and f"{thread.parent} ({thread.relation})",
        "children": ", ".join(f"{number} {status}" for status, number in thread.progress.items())
        or ("" if is_split else join_names(thread.children)),
        "repository": thread.repository,
        "workspace": thread.workspace,
        "runs with": f"{thread.model}, {thread.mode} mode, harness {thread.harness}",
        "agent": thread.agent,
        "queued": one_line(thread.queued or "", 300),
        "step": f"{thread.step} ({thread.node or 'input'})" + (f", next {thread.next}" if thread.next else ""),
        "stops at": ", ".join(thread.breakpoints),
        "phase": thread.phase,
        "check": thread.check,
        "changed": join_names(thread.changed_files, 30),
        "this task": "" if is_split else count(thread.model_requests, "model request"),
        "window": f"{thread.context_window:,} tokens" if thread.context_window else None,
        "usage": pieces.usage(thread.usage),
    }
    yield from (line((f"  {name:<11}", "dim"), value) for name, value in facts.items() if value)
    yield from pieces.todos(thread.todos)
    if thread.answer:
        yield line(f"\n{thread.answer}")
    yield from stages.visits(thread.stages)
    yield from children.attempts(thread.attempts)
    yield from children.items(thread.items)
    yield from (line((text, "green")) for text in thread.notes)
    yield from pieces.proof(thread.proof)
    yield from (line(("Warning: ", "yellow"), text) for text in thread.warnings)
    for waiting in thread.waiting_all or ([thread.waiting] if thread.waiting else []):
        yield from pieces.question(waiting)
        yield from pieces.continue_commands(how_to_continue(thread.id, waiting))
    if thread.status in (Status.INTERRUPTED, Status.ERROR):
        yield from pieces.continue_commands(how_to_continue(thread.id, None))


def recap(thread: Details, console: Console) -> Iterator[Text]:
    """Render a thread's status, task and answer, for a user who returns to it."""
    from eca.frontends.terminal.markdown import markdown  # slow to import, and most commands print no Markdown

    status = (thread.status, pieces.STATUS_STYLES[thread.status])
    yield line((f"Thread {thread.id} · ", "dim"), status, (f" · {thread.workspace}", "dim"))
    yield from pieces.user_message(thread.task)
    yield from markdown(thread.answer or "", console)


def step_details(at: "StepDetails") -> Iterator[Text]:
    """Render the state and the model request at one step, for `eca show --at`."""
    yield from details(at)
    yield line(("\nState", "bold"))
    yield line(json.dumps(at.state, indent=2, ensure_ascii=False))
    title = (
        "The request that this step sent" if at.request_sent else "The conversation at this step, which sent no request"
    )
    yield line((f"\n{title}", "bold"), (" (--json prints it exactly, with the tools' schemas)", "dim"))
    yield from (line(_abridged(item)) for item in (*at.request.get("system", ()), *at.request.get("input", ())))
    for message in at.request.get("messages", ()):
        content = message.get("content") or ""
        parts = [content] if isinstance(content, str) else [each.get("text") or _abridged(each) for each in content]
        yield line((f"\n[{message['role']}]", "cyan"), *(f"\n{part}" for part in parts if part))
        for call in message.get("tool_calls", ()):
            yield line(("› " + call["function"]["name"], "bold"), f" {call['function']['arguments']}")


def _abridged(value: object) -> str:
    """JSON, without the data of images and signatures."""
    return re.sub(r"([\w+/]{40})[\w+/]{400,}=*", r"\1…", json.dumps(value, indent=2, ensure_ascii=False))


def evidence(view: "EvidenceView") -> Iterator[Text]:
    """Render one piece of evidence in full, for `eca show ID REF`."""
    yield line((view.ref, "bold magenta"), f" {view.kind}")
    fields = {
        name: value
        for name, value in view.record.items()
        if value not in (None, "", [], {}) and (value or name in ("ok", "exit_code", "accepted", "approved"))
    }
    text = fields.pop("text", "")
    for name, value in fields.items():
        if name not in ("changes", "full", "seen", "tools", "call"):
            yield line(
                (f"  {name:<13} ", "dim"), value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            )
    yield line(uncoloured(view.output or str(text)))
    yield from pieces.diff(view.diff, indent="")


def history(checkpoints: Sequence[Checkpoint]) -> Iterator[Text]:
    """Render each step with its node and summary, and the reason for the next node if there was a choice."""
    screen = pieces.console()
    for each in checkpoints:
        label = line((f"{each.step:>4} ", "dim"), (f"{each.node or 'input':<13} ", "cyan" if each.node else "bold"))
        had_a_choice = each.node is None or len(AGENT.edges.get(each.node, ())) > 1
        route = (each.next or "") if each.in_workflow else each.why if had_a_choice else ""
        description = line(
            ("(rewound) " if each.rewound else "") + one_line(each.summary, 120),
            (f" [{' '.join(each.evidence)}]" if each.evidence else "", "magenta"),
            (f" ({pieces.usage(each.usage)})" if each.usage else "", "dim"),
            (f" → {route}" if route else "", "dim"),
        )
        # When the output is piped, each step stays on one line so that grep can find it.
        rows = description.wrap(screen, max(20, screen.width - len(label))) if screen.is_terminal else [description]
        yield label + Text("\n" + " " * len(label)).join(rows)
        for name, status in each.children.items():
            yield line(" " * len(label), ("└ ", "dim"), name, " ", (status, pieces.STATUS_STYLES[status]))


def show_fork_or_rewind(headline: str, thread: Details, undo: str = "") -> None:
    """Print the result of a fork or a rewind, and the commands that continue or undo it."""
    commands = [
        *(how_to_continue(thread.id, thread.waiting) if thread.next else ()),
        f'eca run "TASK" --thread {thread.id}',
    ]
    lines = [
        line(headline),
        *(pieces.question(thread.waiting) if thread.waiting else ()),
        *pieces.continue_commands(commands),
    ]
    show([*lines, *([line("    Undo with: ", (undo, "bold"))] if undo else ())])


def finding(subject: str, level: str, text: str) -> None:
    """Print one finding of `eca doctor`."""
    pieces.console().print(line(_LEVELS[level], (f" {subject:<10}", "bold"), text))
