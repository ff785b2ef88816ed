"""Renders the events of a run. The few lines that are shown for one event are called a card."""

from collections import deque
from collections.abc import Iterable, Iterator

from rich.text import Text

from eca.config.settings import DEMO
from eca.core import events
from eca.core.state import Status
from eca.core.text import count, duration, join_names, one_line, uncoloured
from eca.frontends.terminal import children, pieces, stages
from eca.frontends.terminal.pieces import line

_MAX_DIFF_LINES = 60
_MAX_LINE_CHARS = 300
# These tools are shown through their own events, so their cards omit the subject and the result.
_QUIET_TOOLS = ("todo_add", "todo_update", "submit_result", "propose_plan", "ask_user", "ask_selection")


class Cards:
    """Turns each event into lines. Of a command's output, only the first and the last lines are shown."""

    def __init__(self, first_lines: int, last_lines: int) -> None:
        self.output = CommandOutput(first_lines, last_lines)
        self._subject = ""

    def describe(self, event: events.Event) -> Iterable[Text]:
        match event:
            case events.Started():
                model = "demo (a deterministic planner)" if event.model == DEMO else event.model
                yield line((f"thread {event.thread} · {model or 'no model'} · {event.workspace}", "dim"))
            case events.CallStarted():
                self._subject = "" if event.tool in _QUIET_TOOLS else one_line(event.subject, _MAX_LINE_CHARS)
                yield line(("› ", "cyan"), (event.tool, "bold"), f" {self._subject}".rstrip())
            case events.CallEnded():
                yield from self._describe_result(event)
            case events.CheckStarted():
                yield line(
                    ("› ", "magenta"), ("tests" if event.wider else "check", "bold magenta"), f" {event.command}"
                )
            case events.CheckEnded():
                yield from self.output.end()
                name = "tests" if event.wider else "check"
                failure = f"✗ {name} failed" + (f" with exit code {event.exit_code}" if event.exit_code else "")
                if event.as_expected:
                    yield line("  ", ("✓ check failed, as this stage expects", "green"))
                else:
                    yield line("  ", (f"✓ {name} passed", "green") if event.ok else (failure, "red"))
            case events.Proving():
                yield line(
                    ("› ", "magenta"), ("prove", "bold magenta"), f" {event.command}", (f", {event.side}", "dim")
                )
            case events.ChildProgress():
                yield from children.change_of_status(event)
            case events.StageProgress():
                yield from self.output.end()
                yield from stages.change_of_stage(event)
            case events.TodosChanged():
                yield from pieces.todos(event.todos)
            case events.Retrying():
                wait = f"Retry {event.attempt} of {event.attempts}" + (
                    f" in {duration(event.seconds)}" if event.seconds else ""
                )
                yield line((f"{event.message}. {wait}.", "yellow"))
            case events.Steered():
                yield from pieces.user_message(event.text)
            case events.Notice():
                yield (
                    line(("Warning: ", "yellow"), event.text)
                    if event.type == "warning"
                    else line((event.text, "italic"))
                )

    def _describe_result(self, event: events.CallEnded) -> Iterable[Text]:
        yield from self.output.end()
        lines = event.text.split("\n")
        if not event.ok and event.source in ("tool", "guard"):
            yield line("  ", (one_line(lines[-1] if event.command else lines[0], _MAX_LINE_CHARS), "red"))
        elif event.source == "tool" and not (event.diff or event.command or event.tool in _QUIET_TOOLS):
            yield line("  ", (one_line(lines[0]) if len(lines) == 1 else count(len(lines), "line"), "dim"))
        diff = list(pieces.diff(event.diff))
        if diff and diff[0].plain.strip() == self._subject:
            del diff[0]
        yield from diff[:_MAX_DIFF_LINES]
        if len(diff) > _MAX_DIFF_LINES:
            yield line("  ", (f"… {count(len(diff) - _MAX_DIFF_LINES, 'more line')}", "dim"))


def outcome(result: events.Stopped, *facts: str) -> Iterator[Text]:
    """Render a run's notes, warnings and status line. The changed files are listed after the first of `facts`."""
    yield from stages.visits(result.stages)
    yield from children.attempts(result.attempts)
    yield from children.items(result.items, only_failed=True)
    yield from (line((text, "green")) for text in result.notes)
    yield from pieces.proof(result.proof)
    label = ("Error: ", "bold red") if result.status is Status.ERROR else ("Warning: ", "yellow")
    yield from (line(label, text) for text in result.warnings)
    changed = f"changed {join_names(result.changed_files)}" if result.changed_files else ""
    status = (result.status, f"bold {pieces.STATUS_STYLES[result.status]}")
    yield line(status, ("".join(f" · {fact}" for fact in (*facts[:1], changed, *facts[1:]) if fact), "dim"))


class CommandOutput:
    """Shortens a command's streaming output.

    The first lines are shown as they arrive. After that only the latest line is shown, beside the spinner, and the last
    lines are shown when the command ends.
    """

    def __init__(self, first: int, last: int) -> None:
        self._first = first
        self._partial = ""
        self._lines = 0
        self._last: deque[str] = deque(maxlen=last)

    @property
    def latest(self) -> str:
        """The most recent line, complete or not."""
        return uncoloured(self._partial.rpartition("\r")[2] or (self._last[-1] if self._last else ""))

    @property
    def tail(self) -> list[Text]:
        """The last lines so far, including an unfinished one."""
        return [self._render(each) for each in (*self._last, *filter(None, [self._partial]))]

    def add(self, text: str) -> list[Text]:
        """Take more output, and return the lines to print now."""
        *complete, partial = (self._partial + text).split("\n")
        self._partial = partial[-_MAX_LINE_CHARS * 10 :]
        room = max(0, self._first - self._lines)
        self._lines += len(complete)
        self._last.extend(complete[room:])
        return [self._render(each) for each in complete[:room]]

    def end(self) -> list[Text]:
        """Return the lines that remain to be printed, and reset for the next command."""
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
        ellipsis = "…" if len(final) > _MAX_LINE_CHARS else ""
        return line((f"  │ {final[:_MAX_LINE_CHARS]}{ellipsis}", "dim"))
