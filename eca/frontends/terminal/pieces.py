"""Small rendering functions that the live view and the reports share."""

import re
import sys
from collections.abc import Iterable, Iterator
from typing import TextIO

from rich.console import Console
from rich.text import Text

from eca.core.records import Proof
from eca.core.state import Status, Todo, Usage, Waiting
from eca.core.text import count
from eca.frontends.terminal.escaping import printable

STATUS_STYLES = {
    Status.VERIFIED: "green",
    Status.ANSWERED: "green",
    Status.UNVERIFIED: "yellow",
    Status.WAITING: "yellow",
    Status.INTERRUPTED: "yellow",
    Status.RUNNING: "cyan",
    Status.QUEUED: "cyan",
    Status.FAILED: "red",
    Status.BLOCKED: "red",
    Status.LIMIT: "red",
    Status.ERROR: "red",
}
_TODO_MARKS = {"pending": ("○", ""), "in_progress": ("◐", "cyan"), "completed": ("●", "green"), "skipped": ("-", "dim")}
_MAX_MESSAGE_LINES = 12
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def console(file: TextIO | None = None) -> Console:
    """Create a console that leaves line wrapping to the terminal, so that lines can be copied and piped whole."""
    return Console(file=file or sys.stdout, markup=False, emoji=False, highlight=False, soft_wrap=True)


def line(*parts: str | tuple[str, str]) -> Text:
    """Build a Text from strings and (string, style) pairs, escaping each. All strings are rendered through here."""
    styled = ((part, "") if isinstance(part, str) else part for part in parts)
    return Text.assemble(*((printable(text), style) for text, style in styled))


def user_message(text: str) -> Iterator[Text]:
    """Render a message from the user. A long paste is truncated."""
    first, *more = text.split("\n")
    yield line(("> ", "bold cyan"), (first, "bold"))
    yield from (line("  ", (each, "bold")) for each in more[:_MAX_MESSAGE_LINES])
    if len(more) > _MAX_MESSAGE_LINES:
        yield line((f"  … {count(len(more) - _MAX_MESSAGE_LINES, 'more line')}", "dim"))


def todos(items: Iterable[Todo]) -> Iterator[Text]:
    for todo in items:
        mark, style = _TODO_MARKS[todo.status]
        yield line("  ", (f"{mark} {todo.id}. {todo.content}", style))


def diff(patch: str, indent: str = "  ") -> Iterator[Text]:
    """Render a patch, with one heading for each file instead of git's header lines."""
    in_header = binary = False
    for text in patch.removesuffix("\n").split("\n") if patch else ():
        if text.startswith("diff --git "):
            in_header, binary = True, False
            yield line(indent, (text.rpartition(" b/")[2], "bold"))
        elif in_header and not text.startswith("@@"):
            if not binary and text.startswith(("new file", "deleted file", "new mode", "GIT binary")):
                binary = text.startswith("GIT binary")
                yield line(
                    indent,
                    ("binary file" if binary else text.partition(" mode 1")[0] if "file" in text else text, "dim"),
                )
        else:
            in_header = False
            yield line(indent, (text.removesuffix("\r"), _DIFF_STYLES.get(text[:1], "dim")))


def question(waiting: Waiting) -> Iterator[Text]:
    """Render the question or approval that a thread waits for."""
    if waiting.gate:  # the diff may be long, so the question comes after it, where it stays on the screen
        yield from diff(waiting.detail)
    # A gate's text may hold a whole plan, below its question.
    prompt, _, more = waiting.prompt.strip().partition("\n") if waiting.gate else (waiting.prompt, "", "")
    asker = f"  asks {asker}" if (asker := waiting.thread or waiting.gate) else ""
    yield line(("? ", "bold yellow"), (prompt, "bold"), (asker, "dim"), f"\n{more}" if more else "")
    if waiting.detail.startswith("--- "):
        yield from diff(waiting.detail)
    elif not waiting.gate:
        yield from (line("  ", text) for text in waiting.detail.split("\n") if waiting.detail)
    for number, option in enumerate(waiting.options, 1):
        yield line(f"  {number}. " if waiting.is_numbered else "  - ", option)
    if waiting.reason:
        quoted = re.search("`.*`", waiting.prompt, re.DOTALL)
        reason = waiting.reason.replace(quoted[0], "it") if quoted else waiting.reason
        yield line("  ", (re.sub(r"^it\b", "It", reason), "dim"))


def proof(found: Proof | None) -> Iterator[Text]:
    style = {"proved": "green", "passes": "", "none": "yellow"}[found.level] if found else ""
    for number, text in enumerate(found.lines() if found else ()):
        yield line((text, "dim" if number else style))


def continue_commands(commands: Iterable[str]) -> Iterator[Text]:
    """Render the commands with which the user can continue a thread."""
    for index, command in enumerate(commands):
        yield line("           or: " if index else "Continue with: ", (command, "bold"))


def usage(used: Usage) -> str:
    counts = {"cached": used.cached_tokens, "written to the cache": used.cache_write_tokens}
    cached = ", ".join(f"{tokens:,} {name}" for name, tokens in counts.items() if tokens)
    cached = cached and f" ({cached})"
    cost = f", ${used.cost:.4f}" if used.cost is not None else ""
    about = "about " if used.estimated else ""
    return f"{about}{used.input_tokens:,} tokens in{cached}, {used.output_tokens:,} out{cost}"
