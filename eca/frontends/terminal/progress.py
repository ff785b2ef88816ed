"""Showing a run as it goes.

In a terminal everything goes to stdout. Piped, stdout gets the answer alone and the rest goes to stderr.
"""

import sys
from collections.abc import Sequence
from typing import Self

from rich.status import Status as Spinner
from rich.text import Text

from eca.core import events
from eca.core.text import one_line
from eca.frontends.terminal import pieces
from eca.frontends.terminal.cards import Cards, outcome
from eca.frontends.terminal.escaping import printable
from eca.frontends.terminal.markdown import Blocks, markdown
from eca.frontends.terminal.pieces import line


class Progress:
    def __init__(self) -> None:
        self._piped = not sys.stdout.isatty()
        self.console = pieces.console(sys.stderr if self._piped else sys.stdout)
        self._spinner = Spinner("", console=self.console)
        self._said = ""  # the model's text since the last call
        self._reasoning = False  # whether a line of it is unfinished
        self._cards = Cards(first_lines=10, last_lines=10)
        self._output = self._cards.output
        self._blocks = Blocks()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._spinner.stop()

    def show(self, event: events.Event) -> None:
        match event:
            case events.Delta(type="output"):
                self._print(*self._output.add(event.text))
                self._spin(self._output.latest)
            case events.Delta(type="text"):
                self._stream_text(event.text)
            case events.Delta():
                self._stream_reasoning(event.text)
            case events.StepSaved(node="recall"):
                self._spin("Waiting for the model")
            case events.StepSaved():
                pass
            case _:
                self.settle()
                if not isinstance(event, events.CheckStarted | events.CheckEnded):
                    self._pass_over_text()
                self._print(*self._cards.describe(event))
                if isinstance(event, events.Started | events.CallStarted | events.CheckStarted | events.Retrying):
                    self._spin("")

    def settle(self) -> None:
        """End what is in progress on the screen."""
        self._spinner.stop()
        self._end_line()
        if rest := self._blocks.end():
            self._print(*markdown(rest, self.console))

    def conclude(self, result: events.Stopped, ways_on: Sequence[str]) -> None:
        answer = result.answer or ""
        shown = self._said.strip() == answer
        self.settle()
        self._print(*self._output.end())
        if answer and self._piped:
            print(printable(answer), flush=True)
        elif answer and not shown:
            self._print(line(), *markdown(answer, self.console))
        self._print(line(), *(pieces.question(result.waiting) if result.waiting else ()))
        self._print(
            *outcome(result, f"thread {result.thread}", pieces.usage(result.usage) if result.usage.tokens else "")
        )
        self._print(*pieces.ways_on(ways_on))

    def _pass_over_text(self) -> None:
        """More work has followed the model's text, so that was progress and not the answer."""
        if self._piped and self._said.strip():
            self._print(line(self._said.strip()))
        self._said = ""

    def _stream_text(self, text: str) -> None:
        self._said += text
        if not self._piped:
            self._end_line()
            if block := self._blocks.add(text):
                self._print(*markdown(block, self.console), line())
            self._spin(self._blocks.unfinished.rstrip().rpartition("\n")[2][8 - self.console.width :])

    def _stream_reasoning(self, text: str) -> None:
        if text := text if self._reasoning else text.lstrip():
            self._spinner.stop()
            self._reasoning = True
            self.console.print(line((text, "dim italic")), end="")

    def _end_line(self) -> None:
        if self._reasoning:
            self._reasoning = False
            self.console.print()

    def _spin(self, text: str) -> None:
        if self.console.is_terminal:
            self._end_line()
            self._spinner.update(line((one_line(text, max(10, self.console.width - 4)), "dim")))
            self._spinner.start()

    def _print(self, *lines: Text) -> None:
        if lines:
            self.console.print(Text("\n").join(lines))
