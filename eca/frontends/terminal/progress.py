"""Shows the progress of a run, for `eca run` and the commands that continue a thread.

In a terminal, everything goes to stdout. When stdout is piped, it gets only the answer, and the rest goes to stderr.
"""

import sys
from collections.abc import Sequence
from typing import Self

from rich.console import Group
from rich.status import Status as Spinner
from rich.text import Text

from eca.core import events
from eca.core.state import Status
from eca.core.text import one_line
from eca.frontends.terminal import children, pieces
from eca.frontends.terminal.bell import should_ring
from eca.frontends.terminal.cards import Cards, outcome
from eca.frontends.terminal.escaping import printable
from eca.frontends.terminal.markdown import BlockSplitter, markdown
from eca.frontends.terminal.pieces import line
from eca.frontends.terminal.stages import LiveStages


class Progress:
    """Prints a run's events as they arrive, with a spinner while the model or a command is working."""

    def __init__(self) -> None:
        self._piped = not sys.stdout.isatty()
        self.console = pieces.console(sys.stderr if self._piped else sys.stdout)
        self._spinner = Spinner("", console=self.console)
        self._model_text = ""  # the model's text since the last call
        self._in_reasoning = False  # whether a line of reasoning is unfinished
        self._cards = Cards(first_lines=10, last_lines=10)
        self._output = self._cards.output
        self._blocks = BlockSplitter()
        self._stages = LiveStages()
        self._opening: list[events.Event] = []  # shown once, though each answer starts a run that repeats them

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._spinner.stop()

    def show(self, event: events.Event) -> None:
        self._stages.follow(event)
        match event:
            case _ if self._stages.hides(event):
                pass
            case events.Started() | events.Notice(type="warning") if event in self._opening:
                self._spin("")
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
                if isinstance(event, events.Started | events.Notice) and not any(
                    isinstance(each, events.Started) for each in self._opening
                ):
                    self._opening.append(event)
                self.flush()
                if not isinstance(event, events.CheckStarted | events.CheckEnded | events.Proving):
                    self._flush_commentary()
                self._print(*self._cards.describe(event))
                if isinstance(event, events.ChildProgress):
                    self._spin(children.progress(event))
                elif self._stages.lines() or isinstance(
                    event, events.Started | events.CallStarted | events.CheckStarted | events.Proving | events.Retrying
                ):
                    self._spin("")

    def flush(self) -> None:
        """Stop the spinner, and print any text that is still buffered."""
        self._spinner.stop()
        self._end_line()
        if rest := self._blocks.end():
            self._print(*markdown(rest, self.console))

    def ring(self, status: Status, seconds: float) -> None:
        """Ring the terminal's bell if a run that took `seconds` should be noticed."""
        if self.console.is_terminal and should_ring(status, seconds):
            self.console.bell()

    def show_settled(self, message: str) -> None:
        """Erase the line that asks for an answer, and say why."""
        if self.console.is_terminal:
            self.console.file.write("\r\x1b[K")
        self._print(line((message, "yellow")))

    def show_result(self, result: events.Stopped, commands: Sequence[str]) -> None:
        """Print the end of a run: the answer, any open question, the status, and the commands that continue it."""
        answer = result.answer or ""
        shown = self._model_text.strip() == answer
        self.flush()
        self._print(*self._output.end())
        if answer and self._piped:
            print(printable(answer), flush=True)
        elif answer and not shown:
            self._print(line(), *markdown(answer, self.console))
        self._print(line(), *(pieces.question(result.waiting) if result.waiting else ()))
        self._print(
            *outcome(result, f"thread {result.thread}", pieces.usage(result.usage) if result.usage.tokens else "")
        )
        self._print(*pieces.continue_commands(commands))

    def _flush_commentary(self) -> None:
        """Treat the model's latest text as commentary and not as the answer, because more work followed it."""
        if self._piped and self._model_text.strip():
            self._print(line(self._model_text.strip()))
        self._model_text = ""

    def _stream_text(self, text: str) -> None:
        self._model_text += text
        if not self._piped:
            self._end_line()
            if block := self._blocks.add(text):
                self._print(*markdown(block, self.console), line())
            self._spin(self._blocks.unfinished.rstrip().rpartition("\n")[2][8 - self.console.width :])

    def _stream_reasoning(self, text: str) -> None:
        if text := text if self._in_reasoning else text.lstrip():
            self._spinner.stop()
            self._in_reasoning = True
            self.console.print(line((text, "dim italic")), end="")

    def _end_line(self) -> None:
        if self._in_reasoning:
            self._in_reasoning = False
            self.console.print()

    def _spin(self, text: str) -> None:
        if self.console.is_terminal:
            self._end_line()
            activity = line((one_line(text, max(10, self.console.width - 4)), "dim"))
            self._spinner.update(Group(activity, self._stages) if self._stages.lines() else activity)
            self._spinner.start()

    def _print(self, *lines: Text) -> None:
        if lines and self.console.is_terminal:
            self.console.print(Text("\n").join(lines))
        elif lines:  # with no colours there is nothing to render
            print(*(each.plain for each in lines), sep="\n", file=self.console.file, flush=True)
