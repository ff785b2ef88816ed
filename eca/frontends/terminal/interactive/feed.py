"""A run's events on the screen: what is settled goes to the scrollback, and the rest to the live area."""

import time
from collections.abc import Sequence
from functools import lru_cache

from rich.text import Text

from eca.core import events
from eca.core.state import Status, Todo, Usage
from eca.core.text import count, one_line
from eca.frontends.terminal import pieces
from eca.frontends.terminal.cards import Cards, outcome
from eca.frontends.terminal.escaping import printable
from eca.frontends.terminal.interactive.dialogue import Dialogue
from eca.frontends.terminal.markdown import Blocks, markdown
from eca.frontends.terminal.pieces import line

_SHOWN_LIVE = ("todo_add", "todo_update", "todo_list", "submit_result", "propose_plan", "ask_user", "ask_selection")
_TAIL_CHARS = 4000


class Feed:
    def __init__(self, dialogue: Dialogue) -> None:
        self._dialogue, self._live = dialogue, dialogue.screen.live
        self._cards, self._blocks = Cards(first_lines=0, last_lines=5), Blocks()
        self._said = ""  # the model's text since the last call
        self._thinking_since: float | None = None
        self._preview = lru_cache(1)(lambda text: dialogue.coloured(markdown(text, dialogue.console)))
        self._warned: set[str] = set()
        self._todos: Sequence[Todo] = ()
        self._used = Usage()
        self._window: int | None = None
        self.reasoning = ""

    def show(self, event: events.Event) -> None:
        match event:
            case events.Delta(type="output"):
                self._cards.output.add(event.text)
                tail = self._cards.output.tail
                self._live.tail = lambda: self._dialogue.coloured(tail)
            case events.Delta(type="reasoning"):
                self._think(event.text)
            case events.Delta():
                self._write(event.text)
            case events.StepSaved():
                self._count(event)
            case events.Started():
                self._live.toolbar.model, self._live.toolbar.thread = printable(event.model), event.thread
            case events.TodosChanged():
                self._todos = event.todos
                self.list_todos(event.todos)
            case events.Notice(type="warning") if event.text in self._warned:
                pass  # each turn is a run of its own, and would give it again
            case _:
                self._card(event)

    def warn(self, text: str) -> None:
        self.show(events.Notice(type="warning", text=text))

    def conclude(self, result: events.Stopped) -> None:
        self.settle()
        self._print(*self._cards.output.end())
        if result.status is Status.WAITING:
            return
        if self._todos and not any(todo.is_open for todo in self._todos):
            self._print(*pieces.todos(self._todos))
            self._todos = ()
        if result.answer and result.answer != self._said.strip():
            self._print(line(), *markdown(result.answer, self._dialogue.console))
        self._said = ""
        if result.status is not Status.ANSWERED or result.warnings:
            is_stopped = result.status in (Status.INTERRUPTED, Status.ERROR)
            self._print(line(), *outcome(result, "", "/resume goes on, or say what to do instead" * is_stopped))

    def settle(self) -> None:
        self._fold_reasoning()
        self._live.tail = tuple
        self._print(*markdown(self._blocks.end(), self._dialogue.console))

    def list_todos(self, todos: Sequence[Todo]) -> None:
        """From the one before the first that is open, for as long as any is."""
        first = next((number for number, todo in enumerate(todos) if todo.is_open), None)
        self._live.todos = () if first is None else self._dialogue.coloured(pieces.todos(todos[max(0, first - 1) :]))

    def account(self, used: Usage, tokens: int, window: int | None) -> None:
        """`tokens` is the size of the conversation."""
        self._used, self._window, toolbar = used, window, self._live.toolbar
        size = f"{tokens / window:.0%} of {window / 1000:.0f}k" if window else f"{tokens / 1000:.1f}k"
        toolbar.context = f"context {size}" if tokens else ""
        toolbar.cost = "" if used.cost is None else f"${used.cost:.2f}" if used.cost >= 0.1 else f"${used.cost:.4f}"

    def _card(self, event: events.Event) -> None:
        self.settle()
        if isinstance(event, events.CallStarted | events.Retrying):
            self._said = ""
        match event:
            case events.CallStarted():
                self._live.activity = printable(one_line(f"{event.tool} {event.subject}"))
            case events.CheckStarted():
                self._live.activity = "Checking"
            case events.Notice(type="warning"):
                self._warned.add(event.text)
            case events.Steered():
                self._live.queued.clear()
                self._print(line())
        is_quiet = isinstance(event, events.CallStarted) or (isinstance(event, events.CallEnded) and event.ok)
        if not (is_quiet and getattr(event, "tool", "") in _SHOWN_LIVE):
            self._print(*self._cards.describe(event))

    def _count(self, step: events.StepSaved) -> None:
        if step.node == "recall":
            self._live.activity = "Waiting for the model"
        if step.usage:
            self.account(self._used + step.usage, 0 if step.node == "compact" else step.usage.tokens, self._window)

    def _think(self, text: str) -> None:
        if self._thinking_since is None:
            self._thinking_since, self._live.activity, self.reasoning = time.monotonic(), "Thinking", ""
        self.reasoning += text
        latest = " ".join(self.reasoning[-_TAIL_CHARS:].split())[4 - self._dialogue.console.width :]
        self._live.tail = lambda: self._dialogue.coloured([line((f"  {latest}", "dim italic"))])

    def _fold_reasoning(self) -> None:
        if self._thinking_since is not None:
            seconds, self._thinking_since = time.monotonic() - self._thinking_since, None
            words = count(len(self.reasoning.split()), "word")
            self._print(line((f"∴ Thought for {seconds:.0f}s ({words}; /reasoning unfolds it)", "dim italic")))

    def _write(self, text: str) -> None:
        self._fold_reasoning()
        self._live.activity, self._said = "Writing", self._said + text
        block = self._blocks.add(text)
        unfinished = self._blocks.unfinished[-_TAIL_CHARS:]
        self._live.tail = lambda: self._preview(unfinished)  # only when the screen is next drawn
        if block:
            self._print(*markdown(block, self._dialogue.console), line())

    def _print(self, *lines: Text) -> None:
        self._dialogue.show(lines)
