"""Shows a run's events at the prompt. Finished output goes to the scrollback, and the rest to the live area."""

import time
from collections.abc import Sequence
from functools import lru_cache

from rich.text import Text

from eca.core import events
from eca.core.state import Status, Todo, Usage
from eca.core.text import count, one_line
from eca.frontends.terminal import children, pieces
from eca.frontends.terminal.bell import BELL, should_ring
from eca.frontends.terminal.cards import Cards, outcome
from eca.frontends.terminal.escaping import printable
from eca.frontends.terminal.interactive.dialogue import Dialogue
from eca.frontends.terminal.markdown import BlockSplitter, markdown
from eca.frontends.terminal.pieces import line
from eca.frontends.terminal.stages import LiveStages

# These tools are shown as todos, questions or the answer, so a call gets a card only if it fails.
_QUIET_TOOLS = ("todo_add", "todo_update", "todo_list", "submit_result", "propose_plan", "ask_user", "ask_selection")
_TAIL_CHARS = 4000


class Feed:
    """Receives a run's events, and updates the scrollback, the live area and the toolbar."""

    def __init__(self, dialogue: Dialogue) -> None:
        self._dialogue, self._live = dialogue, dialogue.screen.live
        self._cards, self._blocks = Cards(first_lines=0, last_lines=5), BlockSplitter()
        self._model_text = ""  # the model's text since the last call
        self._thinking_since: float | None = None
        self._preview = lru_cache(1)(lambda text: dialogue.to_ansi(markdown(text, dialogue.console)))
        self._warned: set[str] = set()
        self._todos: Sequence[Todo] = ()
        self._used = Usage()
        self._window: int | None = None
        self._stages = LiveStages()
        self._live.stages = lambda: dialogue.to_ansi(self._stages.lines())
        self.reasoning = ""

    def show(self, event: events.Event) -> None:
        self._stages.follow(event)
        match event:
            case events.StepSaved(usage=Usage() as used) if self._stages.hides(event):
                self._show_cost(self._used + used)
            case _ if self._stages.hides(event):
                pass
            case events.Delta(type="output"):
                self._cards.output.add(event.text)
                tail = self._cards.output.tail
                self._live.tail = lambda: self._dialogue.to_ansi(tail)
            case events.Delta(type="reasoning"):
                self._stream_reasoning(event.text)
            case events.Delta():
                self._stream_text(event.text)
            case events.StepSaved():
                self._on_step(event)
            case events.Started():
                self._live.toolbar.model, self._live.toolbar.thread = printable(event.model), event.thread
            case events.TodosChanged():
                self._todos = event.todos
                self.show_todos(event.todos)
            case events.Notice(type="warning") if event.text in self._warned:
                pass  # each turn is a separate run, which would repeat the warning
            case _:
                self._show_card(event)

    def warn(self, text: str) -> None:
        self.show(events.Notice(type="warning", text=text))

    def show_result(self, result: events.Stopped) -> None:
        """Print the end of a run: finished todos, the answer if it was not streamed, and the status."""
        self.flush()
        self._print(*self._cards.output.end())
        if result.status is Status.WAITING:
            return
        if self._todos and not any(todo.is_open for todo in self._todos):
            self._print(*pieces.todos(self._todos))
            self._todos = ()
        if result.answer and result.answer != self._model_text.strip():
            self._print(line(), *markdown(result.answer, self._dialogue.console))
        self._model_text = ""
        if result.status is not Status.ANSWERED or result.warnings or result.stages:
            is_stopped = result.status in (Status.INTERRUPTED, Status.ERROR)
            hint = "type /resume to continue, or say what to do instead" if is_stopped else ""
            self._print(line(), *outcome(result, "", hint))

    def ring(self, status: Status, seconds: float) -> None:
        """Ring the terminal's bell if a run that took `seconds` should be noticed."""
        if should_ring(status, seconds):
            self._dialogue.screen.write(BELL)

    def flush(self) -> None:
        """Move whatever is still streaming from the live area to the scrollback."""
        self._end_reasoning()
        self._live.tail = tuple
        self._print(*markdown(self._blocks.end(), self._dialogue.console))

    def show_todos(self, todos: Sequence[Todo]) -> None:
        """Show the todos in the live area, starting just before the first open one. Shows none if all are done."""
        first = next((number for number, todo in enumerate(todos) if todo.is_open), None)
        self._live.todos = () if first is None else self._dialogue.to_ansi(pieces.todos(todos[max(0, first - 1) :]))

    def show_usage(self, used: Usage, tokens: int, window: int | None) -> None:
        """Show the cost and the context size in the toolbar. `tokens` is the size of the conversation."""
        self._window, toolbar = window, self._live.toolbar
        size = f"{tokens / window:.0%} of {window / 1000:.0f}k" if window else f"{tokens / 1000:.1f}k"
        toolbar.context = f"context {size}" if tokens else ""
        self._show_cost(used)

    def _show_cost(self, used: Usage) -> None:
        self._used, toolbar = used, self._live.toolbar
        toolbar.cost = "" if used.cost is None else f"${used.cost:.2f}" if used.cost >= 0.1 else f"${used.cost:.4f}"

    def _show_card(self, event: events.Event) -> None:
        self.flush()
        if isinstance(event, events.CallStarted | events.Retrying):
            self._model_text = ""
        match event:
            case events.CallStarted():
                self._live.activity = printable(one_line(f"{event.tool} {event.subject}"))
            case events.CheckStarted():
                self._live.activity = "Checking"
            case events.ChildProgress():
                self._live.activity = children.progress(event)
            case events.StageProgress():
                self._live.activity, self._model_text = printable(event.stage), ""
            case events.Proving():
                self._live.activity = "Proving"
            case events.Notice(type="warning"):
                self._warned.add(event.text)
            case events.Steered():
                self._live.was_delivered |= bool(self._live.queued)
                self._live.queued.clear()
                self._print(line())
        is_quiet = isinstance(event, events.CallStarted) or (isinstance(event, events.CallEnded) and event.ok)
        if not (is_quiet and getattr(event, "tool", "") in _QUIET_TOOLS):
            self._print(*self._cards.describe(event))

    def _on_step(self, step: events.StepSaved) -> None:
        if step.node == "recall":
            self._live.activity = "Waiting for the model"
        if step.usage:
            self.show_usage(self._used + step.usage, 0 if step.node == "compact" else step.usage.tokens, self._window)

    def _stream_reasoning(self, text: str) -> None:
        if self._thinking_since is None:
            self._thinking_since, self._live.activity, self.reasoning = time.monotonic(), "Thinking", ""
        self.reasoning += text
        latest = " ".join(self.reasoning[-_TAIL_CHARS:].split())[4 - self._dialogue.console.width :]
        self._live.tail = lambda: self._dialogue.to_ansi([line((f"  {latest}", "dim italic"))])

    def _end_reasoning(self) -> None:
        """Print a one-line summary of the reasoning that has just ended, if there was any."""
        if self._thinking_since is not None:
            seconds, self._thinking_since = time.monotonic() - self._thinking_since, None
            words = count(len(self.reasoning.split()), "word")
            self._print(line((f"∴ Thought for {seconds:.0f}s ({words}; /reasoning shows it)", "dim italic")))

    def _stream_text(self, text: str) -> None:
        self._end_reasoning()
        self._live.activity, self._model_text = "Writing", self._model_text + text
        block = self._blocks.add(text)
        unfinished = self._blocks.unfinished[-_TAIL_CHARS:]
        self._live.tail = lambda: self._preview(unfinished)  # rendered only when the screen is next drawn
        if block:
            self._print(*markdown(block, self._dialogue.console), line())

    def _print(self, *lines: Text) -> None:
        self._dialogue.show(lines)
