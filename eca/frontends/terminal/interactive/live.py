"""What is shown below the scrollback, and redrawn as it changes. Every string here is already fit to print."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from prompt_toolkit.formatted_text import ANSI, StyleAndTextTuples, to_formatted_text
from prompt_toolkit.utils import get_cwidth

MODES = ("plan", "code", "chat")
_MODE_STYLES = {"plan": "ansiblue", "code": "ansigreen", "chat": "ansimagenta"}
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_MENU_ROWS = 8
DIM = "ansibrightblack"


@dataclass
class Menu:
    options: Sequence[str] = ()
    hint: str = ""  # about typing instead
    secret: bool = False
    words: Sequence[str] = ()  # to complete what is typed
    chosen: int = 0
    is_numbered: bool = True

    def move(self, by: int) -> None:
        self.chosen = (self.chosen + by) % len(self.options)

    def lines(self, width: int, *, is_typing: bool) -> StyleAndTextTuples:
        first = max(0, min(self.chosen - _MENU_ROWS // 2, len(self.options) - _MENU_ROWS))
        rows: StyleAndTextTuples = []
        for number, option in list(enumerate(self.options))[first : first + _MENU_ROWS]:
            is_chosen = number == self.chosen and not is_typing
            position = f"{number + 1}. " if self.is_numbered else ""
            text = fitted(f"{'›' if is_chosen else ' '} {position}{option}", width)
            rows.append(("ansicyan bold" if is_chosen else "", f"{text}\n"))
        more = f"{len(self.options)} in all · " if len(self.options) > _MENU_ROWS else ""
        keys = " · ".join(filter(None, ["↑↓ Enter" if self.options else "", self.hint, "Esc leaves it"]))
        return [*rows, (DIM, fitted(f"  {more}{keys}", width))]


@dataclass
class Toolbar:
    mode: str = "code"
    agent: str = ""
    colour: str = ""
    model: str = ""
    thread: str = ""
    context: str = ""
    cost: str = ""
    message: str = ""  # in the place of all else, until the next key

    def cycle_mode(self) -> None:
        self.mode = MODES[(MODES.index(self.mode) + 1) % len(MODES)]

    def line(self, width: int) -> StyleAndTextTuples:
        """Where it is too narrow for all, the least needed go first."""
        if self.message:
            return [("ansiyellow", fitted(f" {self.message}", width))]
        agent = f"{self.colour if self.colour.startswith('#') else 'ansi' + (self.colour or 'default')} bold"
        parts = [
            (0, f"{_MODE_STYLES[self.mode]} bold", self.mode.capitalize()),
            (1, agent, self.agent),
            (3, DIM, fitted(self.model, 32)),
            (5, DIM, fitted(self.thread, 20)),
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
class Live:
    toolbar: Toolbar = field(default_factory=Toolbar)
    menu: Menu | None = None
    activity: str = ""
    began: float | None = None  # of the work that is under way
    tail: Callable[[], Sequence[str]] = tuple  # of what is streaming; like `todos`, lines with their colours
    todos: Sequence[str] = ()
    queued: list[str] = field(default_factory=list)

    def lines(self, width: int, height: int) -> StyleAndTextTuples:
        room = max(1, height // 3)
        rows = [to_formatted_text(ANSI(each)) for each in self.tail()[-room:]]
        shown: list[StyleAndTextTuples] = [*rows]
        if self.began is not None:
            seconds = time.monotonic() - self.began
            elapsed = f"{seconds // 60:.0f}m {seconds % 60 // 1:.0f}s" if seconds >= 60 else f"{seconds // 1:.0f}s"
            after = f" {elapsed} · Esc stops"
            activity = fitted(self.activity or "Working", width - len(after) - 2)
            shown.append([("ansicyan", f"{_SPINNER[int(seconds * 10) % len(_SPINNER)]} {activity}"), (DIM, after)])
        shown += (to_formatted_text(ANSI(each)) for each in self.todos[: 0 if self.menu else room])
        shown += ([(DIM, fitted(f"  queued: {each}", width))] for each in self.queued[-3:])
        return [piece for row in shown for piece in (*row, ("", "\n"))][:-1]


def fitted(text: str, width: int) -> str:
    """One line, cut to a number of cells."""
    text = text.replace("\n", " ").replace("\t", " ")[: width + 1]
    if get_cwidth(text) <= width:
        return text
    while text and get_cwidth(text) >= width:
        text = text[:-1]
    return f"{text}…"
