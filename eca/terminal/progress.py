"""Showing a run as it goes.

In a terminal everything goes to stdout. Piped, stdout gets the answer alone and the rest goes to stderr.
"""

import sys
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Self

from rich.status import Status as Spinner
from rich.text import Text

from eca.core import events
from eca.core.state import Status
from eca.core.text import count, one_line, some
from eca.terminal import pieces
from eca.terminal.pieces import line
from eca.terminal.safety import printable, uncoloured

_FIRST_LINES = 10
_LAST_LINES = 10
_DIFF_LINES = 60
_LINE_CHARS = 300
_SELF_EXPLAINING = ("todo_add", "todo_update", "submit_result", "propose_plan", "ask_user", "ask_selection")


class Progress:
    def __init__(self) -> None:
        self._piped = not sys.stdout.isatty()
        self.console = pieces.console(sys.stderr if self._piped else sys.stdout)
        self._spinner = Spinner("", console=self.console)
        self._said = ""  # the model's text since the last call
        self._streaming: str | None = None  # the kind of text whose line is unfinished
        self._output = _Output()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._spinner.stop()

    def show(self, event: events.Event) -> None:
        match event:
            case events.Delta(type="output"):
                self._print(*self._output.add(event.text))
                self._spin(self._output.latest)
            case events.Delta():
                self._stream(event)
            case events.StepSaved(node="recall"):
                self._spin("Waiting for the model")
            case events.StepSaved():
                pass
            case _:
                self.settle()
                if not isinstance(event, events.CheckStarted | events.CheckEnded):
                    self._pass_over_text()
                self._print(*self._describe(event))
                if isinstance(event, events.Started | events.CallStarted | events.CheckStarted | events.Retrying):
                    self._spin("")

    def settle(self) -> None:
        """End what is in progress on the screen."""
        self._spinner.stop()
        self._end_line()

    def conclude(self, result: events.Stopped, ways_on: Sequence[str]) -> None:
        answer = result.answer or ""
        shown = self._said.strip() == answer
        self.settle()
        self._print(*self._output.end())
        if answer and (self._piped or not shown):
            print(printable(answer) if self._piped else f"\n{printable(answer)}", flush=True)
        self._print(line(), *(pieces.question(result.waiting) if result.waiting else ()))
        self._print(*(line((text, "green")) for text in result.notes))
        label = ("Error: ", "bold red") if result.status is Status.ERROR else ("Warning: ", "yellow")
        self._print(*(line(label, text) for text in result.warnings))
        facts = [f"thread {result.thread}"]
        facts += [f"changed {some(result.changed_files)}"] if result.changed_files else []
        facts += [pieces.usage(result.usage)] if result.usage.tokens else []
        status = (result.status, f"bold {pieces.STATUS_STYLES[result.status]}")
        self._print(line(status, (" · " + " · ".join(facts), "dim")))
        self._print(*pieces.ways_on(ways_on))

    def _pass_over_text(self) -> None:
        """More work has followed the model's text, so that was progress and not the answer."""
        if self._piped and self._said.strip():
            self._print(line(self._said.strip()))
        self._said = ""

    def _describe(self, event: events.Event) -> Iterable[Text]:
        match event:
            case events.Started():
                yield line((f"thread {event.thread} · {event.model} · {event.workspace}", "dim"))
            case events.CallStarted():
                subject = "" if event.tool in _SELF_EXPLAINING else one_line(event.subject, _LINE_CHARS)
                yield line(("› ", "cyan"), (event.tool, "bold"), f" {subject}".rstrip())
            case events.CallEnded():
                yield from self._ended(event)
            case events.CheckStarted():
                yield line(("› ", "magenta"), ("check", "bold magenta"), f" {event.command}")
            case events.CheckEnded():
                yield from self._output.end()
                failure = "✗ check failed" + (f" with exit code {event.exit_code}" if event.exit_code else "")
                yield line("  ", ("✓ check passed", "green") if event.ok else (failure, "red"))
            case events.TodosChanged():
                yield from pieces.todos(event.todos)
            case events.Retrying():
                wait = f"Retry {event.attempt} of {event.attempts}" + (
                    f" in {event.seconds:.1f} s" if event.seconds else ""
                )
                yield line((f"{event.message}. {wait}.", "yellow"))
            case events.Notice():
                yield (
                    line(("Warning: ", "yellow"), event.text)
                    if event.type == "warning"
                    else line((event.text, "italic"))
                )

    def _ended(self, event: events.CallEnded) -> Iterable[Text]:
        yield from self._output.end()
        lines = event.text.split("\n")
        if not event.ok and event.source in ("tool", "guard"):
            yield line("  ", (one_line(lines[-1] if event.command else lines[0], _LINE_CHARS), "red"))
        elif event.source == "tool" and not (event.diff or event.command or event.tool in _SELF_EXPLAINING):
            yield line("  ", (one_line(lines[0]) if len(lines) == 1 else count(len(lines), "line"), "dim"))
        diff = list(pieces.diff(event.diff))
        yield from diff[:_DIFF_LINES]
        if len(diff) > _DIFF_LINES:
            yield line("  ", (f"… {count(len(diff) - _DIFF_LINES, 'more line')}", "dim"))

    def _stream(self, delta: events.Delta) -> None:
        self._said += delta.text if delta.type == "text" else ""
        if self._piped and delta.type == "text":
            return
        text = delta.text if self._streaming == delta.type else delta.text.lstrip()
        if not text:
            return
        if self._streaming != delta.type:
            self._spinner.stop()
            self._end_line()
        self._streaming = delta.type
        self.console.print(line((text, "dim italic" if delta.type == "reasoning" else "")), end="")

    def _end_line(self) -> None:
        if self._streaming:
            self._streaming = None
            self.console.print()

    def _spin(self, text: str) -> None:
        if self.console.is_terminal:
            self._end_line()
            self._spinner.update(line((one_line(text, max(10, self.console.width - 4)), "dim")))
            self._spinner.start()

    def _print(self, *lines: Text) -> None:
        for each in lines:
            self.console.print(each)


class _Output:
    """A command's output: the first lines as they come, then the latest beside the spinner, and the last at the end."""

    def __init__(self) -> None:
        self._partial = ""
        self._lines = 0
        self._last: deque[str] = deque(maxlen=_LAST_LINES)

    @property
    def latest(self) -> str:
        return uncoloured(self._partial.rpartition("\r")[2] or (self._last[-1] if self._last else ""))

    def add(self, text: str) -> list[Text]:
        *complete, partial = (self._partial + text).split("\n")
        self._partial = partial[-_LINE_CHARS * 10 :]
        room = max(0, _FIRST_LINES - self._lines)
        self._lines += len(complete)
        self._last.extend(complete[room:])
        return [self._render(each) for each in complete[:room]]

    def end(self) -> list[Text]:
        lines = self.add("\n") if self._partial else []
        if (skipped := self._lines - _FIRST_LINES - len(self._last)) > 0:
            lines.append(self._render(f"… {count(skipped, 'line')}"))
        lines += map(self._render, self._last)
        self._lines = 0
        self._last.clear()
        return lines

    @staticmethod
    def _render(text: str) -> Text:
        final = uncoloured(text.rstrip("\r").rpartition("\r")[2])  # a progress bar redraws its line
        return line((f"  │ {final[:_LINE_CHARS]}{'…' * (len(final) > _LINE_CHARS)}", "dim"))
