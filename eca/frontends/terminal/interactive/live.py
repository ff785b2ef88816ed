"""The live area: the lines below the scrollback that are redrawn as they change.

Every string given to this module must already be escaped for the terminal.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from prompt_toolkit.formatted_text import ANSI, StyleAndTextTuples, to_formatted_text
from prompt_toolkit.utils import get_cwidth

MODES = ("plan", "code", "chat")
_MODE_STYLES = {"plan": "ansiblue", "code": "ansigreen", "chat": "ansimagenta"}
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_MAX_MENU_ROWS = 8
DIM = "ansibrightblack"


@dataclass
class Menu:
    """An open question, with options to select from, free text to type, or both."""

    options: Sequence[str] = ()
    hint: str = ""  # tells the user what can be typed instead of selecting an option
    secret: bool = False
    completions: Sequence[str] = ()  # offered while the user types
    selected: int | None = 0
    is_numbered: bool = True

    def move(self, by: int) -> None:
        self.selected = (min(by, 0) if self.selected is None else self.selected + by) % len(self.options)

    def lines(self, width: int, *, is_typing: bool) -> StyleAndTextTuples:
        first = max(0, min((self.selected or 0) - _MAX_MENU_ROWS // 2, len(self.options) - _MAX_MENU_ROWS))
        rows: StyleAndTextTuples = []
        for number, option in list(enumerate(self.options))[first : first + _MAX_MENU_ROWS]:
            is_chosen = number == self.selected and not is_typing
            position = f"{number + 1}. " if self.is_numbered else ""
            text = truncate(f"{'›' if is_chosen else ' '} {position}{option}", width)
            rows.append(("ansicyan bold" if is_chosen else "", f"{text}\n"))
        more = f"{len(self.options)} options · " if len(self.options) > _MAX_MENU_ROWS else ""
        keys = " · ".join(filter(None, ["↑↓ Enter" if self.options else "", self.hint, "Esc cancels"]))
        return [*rows, (DIM, truncate(f"  {more}{keys}", width))]


@dataclass
class Toolbar:
    """The status line below the input."""

    mode: str = "code"
    agent: str = ""
    colour: str = ""
    model: str = ""
    thread: str = ""
    context: str = ""
    cost: str = ""
    message: str = ""  # replaces the whole toolbar until the next key press

    def cycle_mode(self) -> None:
        self.mode = MODES[(MODES.index(self.mode) + 1) % len(MODES)]

    def line(self, width: int) -> StyleAndTextTuples:
        """Render the toolbar. If it does not fit, the parts with the highest rank numbers are dropped first."""
        if self.message:
            return [("ansiyellow", truncate(f" {self.message}", width))]
        agent = f"{self.colour if self.colour.startswith('#') else 'ansi' + (self.colour or 'default')} bold"
        parts = [
            (0, f"{_MODE_STYLES[self.mode]} bold", self.mode.capitalize()),
            (1, agent, self.agent),
            (3, DIM, truncate(self.model, 32)),
            (5, DIM, truncate(self.thread, 20)),
            (2, DIM, self.context),
            (4, DIM, self.cost),
            (6, DIM, "Shift+Tab: mode"),
            (7, DIM, "/help"),
        ]
        parts = [part for part in parts if part[2]]
        while len(parts) > 1 and sum(get_cwidth(text) + 3 for _, _, text in parts) > width:
            parts.remove(max(parts))
        pieces: StyleAndTextTuples = [each for _, style, text in parts for each in ((DIM, " · "), (style, text))]
        return [("", " "), *pieces[1:]]


@dataclass
class LiveArea:
    """Everything that the live area shows."""

    toolbar: Toolbar = field(default_factory=Toolbar)
    menu: Menu | None = None
    activity: str = ""
    started_at: float | None = None  # when the current work started; None while idle
    tail: Callable[[], Sequence[str]] = tuple  # the last lines of the stream; ANSI-coloured, like `todos`
    stages: Callable[[], Sequence[str]] = tuple  # of the workflow that is running
    todos: Sequence[str] = ()
    queued: list[str] = field(default_factory=list)
    was_delivered: bool = False  # a queued message has gone to the model, which Up tells the user once

    def lines(self, width: int, height: int) -> StyleAndTextTuples:
        room = max(1, height // 3)
        rows = [to_formatted_text(ANSI(each)) for each in self.tail()[-room:]]
        shown: list[StyleAndTextTuples] = [*rows]
        if self.started_at is not None:
            seconds = time.monotonic() - self.started_at
            elapsed = f"{seconds // 60:.0f}m {seconds % 60 // 1:.0f}s" if seconds >= 60 else f"{seconds // 1:.0f}s"
            after = f" {elapsed} · Esc stops"
            activity = truncate(self.activity or "Working", width - len(after) - 2)
            shown.append([("ansicyan", f"{_SPINNER[int(seconds * 10) % len(_SPINNER)]} {activity}"), (DIM, after)])
            shown += (to_formatted_text(ANSI(each)) for each in self.stages())
        shown += (to_formatted_text(ANSI(each)) for each in self.todos[: 0 if self.menu else room])
        shown += ([(DIM, truncate(f"  queued: {each}", width))] for each in self.queued[-3:])
        shown += [[(DIM, "  Up takes it back")]] if self.queued and not self.menu else []
        return [piece for row in shown for piece in (*row, ("", "\n"))][:-1]


def truncate(text: str, width: int) -> str:
    """Flatten text to one line, and cut it to `width` terminal cells."""
    text = text.replace("\n", " ").replace("\t", " ")[: width + 1]
    if get_cwidth(text) <= width:
        return text
    while text and get_cwidth(text) >= width:
        text = text[:-1]
    return f"{text}…"
