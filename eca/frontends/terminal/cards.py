"""What is shown of each event of a run."""

from collections import deque
from collections.abc import Iterable, Iterator

from rich.text import Text

from eca.config.settings import DEMO
from eca.core import events
from eca.core.state import Status
from eca.core.text import count, one_line, some, uncoloured
from eca.frontends.terminal import pieces
from eca.frontends.terminal.pieces import line

_DIFF_LINES = 60
_LINE_CHARS = 300
_SELF_EXPLAINING = ("todo_add", "todo_update", "submit_result", "propose_plan", "ask_user", "ask_selection")


class Cards:
    def __init__(self, first_lines: int, last_lines: int) -> None:
        self.output = Output(first_lines, last_lines)
        self._subject = ""

    def describe(self, event: events.Event) -> Iterable[Text]:
        match event:
            case events.Started():
                model = "demo (a deterministic planner)" if event.model == DEMO else event.model
                yield line((f"thread {event.thread} · {model} · {event.workspace}", "dim"))
            case events.CallStarted():
                self._subject = "" if event.tool in _SELF_EXPLAINING else one_line(event.subject, _LINE_CHARS)
                yield line(("› ", "cyan"), (event.tool, "bold"), f" {self._subject}".rstrip())
            case events.CallEnded():
                yield from self._ended(event)
            case events.CheckStarted():
                yield line(("› ", "magenta"), ("check", "bold magenta"), f" {event.command}")
            case events.CheckEnded():
                yield from self.output.end()
                failure = "✗ check failed" + (f" with exit code {event.exit_code}" if event.exit_code else "")
                yield line("  ", ("✓ check passed", "green") if event.ok else (failure, "red"))
            case events.TodosChanged():
                yield from pieces.todos(event.todos)
            case events.Retrying():
                wait = f"Retry {event.attempt} of {event.attempts}" + (
                    f" in {event.seconds:.1f} s" if event.seconds else ""
                )
                yield line((f"{event.message}. {wait}.", "yellow"))
            case events.Steered():
                yield from pieces.said(event.text)
            case events.Notice():
                yield (
                    line(("Warning: ", "yellow"), event.text)
                    if event.type == "warning"
                    else line((event.text, "italic"))
                )

    def _ended(self, event: events.CallEnded) -> Iterable[Text]:
        yield from self.output.end()
        lines = event.text.split("\n")
        if not event.ok and event.source in ("tool", "guard"):
            yield line("  ", (one_line(lines[-1] if event.command else lines[0], _LINE_CHARS), "red"))
        elif event.source == "tool" and not (event.diff or event.command or event.tool in _SELF_EXPLAINING):
            yield line("  ", (one_line(lines[0]) if len(lines) == 1 else count(len(lines), "line"), "dim"))
        diff = list(pieces.diff(event.diff))
        if diff and diff[0].plain.strip() == self._subject:
            del diff[0]
        yield from diff[:_DIFF_LINES]
        if len(diff) > _DIFF_LINES:
            yield line("  ", (f"… {count(len(diff) - _DIFF_LINES, 'more line')}", "dim"))


def outcome(result: events.Stopped, *facts: str) -> Iterator[Text]:
    yield from (line((text, "green")) for text in result.notes)
    label = ("Error: ", "bold red") if result.status is Status.ERROR else ("Warning: ", "yellow")
    yield from (line(label, text) for text in result.warnings)
    changed = f"changed {some(result.changed_files)}" if result.changed_files else ""
    status = (result.status, f"bold {pieces.STATUS_STYLES[result.status]}")
    yield line(status, ("".join(f" · {fact}" for fact in (*facts[:1], changed, *facts[1:]) if fact), "dim"))


class Output:
    """A command's output: the first lines as they come, then the latest beside the spinner, and the last at the end."""

    def __init__(self, first: int, last: int) -> None:
        self._first = first
        self._partial = ""
        self._lines = 0
        self._last: deque[str] = deque(maxlen=last)

    @property
    def latest(self) -> str:
        return uncoloured(self._partial.rpartition("\r")[2] or (self._last[-1] if self._last else ""))

    @property
    def tail(self) -> list[Text]:
        """As it stands, with the line that is unfinished."""
        return [self._render(each) for each in (*self._last, *filter(None, [self._partial]))]

    def add(self, text: str) -> list[Text]:
        *complete, partial = (self._partial + text).split("\n")
        self._partial = partial[-_LINE_CHARS * 10 :]
        room = max(0, self._first - self._lines)
        self._lines += len(complete)
        self._last.extend(complete[room:])
        return [self._render(each) for each in complete[:room]]

    def end(self) -> list[Text]:
        lines = self.add("\n") if self._partial else []
        if (skipped := self._lines - self._first - len(self._last)) > 0:
            lines.append(self._render(f"… {count(skipped, 'line')}"))
        lines += map(self._render, self._last)
        self._lines = 0
        self._last.clear()
        return lines

    @staticmethod
    def _render(text: str) -> Text:
        final = uncoloured(text.rstrip("\r").rpartition("\r")[2])  # a progress bar redraws its line
        return line((f"  │ {final[:_LINE_CHARS]}{'…' * (len(final) > _LINE_CHARS)}", "dim"))
