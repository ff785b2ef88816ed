"""Printing to the scrollback, and putting questions."""

from collections.abc import Iterable, Sequence
from typing import IO, cast

from rich.console import Console
from rich.text import Text

from eca.frontends.terminal.escaping import printable
from eca.frontends.terminal.interactive.completer import is_command
from eca.frontends.terminal.interactive.live import Menu
from eca.frontends.terminal.interactive.screen import Entry, Screen
from eca.frontends.terminal.pieces import line


class Dialogue:
    def __init__(self, screen: Screen) -> None:
        self.screen = screen
        self.console = Console(
            file=cast(IO[str], screen), force_terminal=True, markup=False, emoji=False, highlight=False
        )

    def show(self, lines: Iterable[Text]) -> None:
        if wrapped := [row for each in lines for row in self._wrapped(each)]:
            self.console.print(Text("\n").join(wrapped), soft_wrap=True)

    def tell(self, text: str, style: str = "") -> None:
        self.show([line((text, style))])

    def warn(self, text: str) -> None:
        self.show([line(("Warning: ", "yellow"), text)])

    def coloured(self, lines: Iterable[Text]) -> list[str]:
        """For the live area, which takes escapes."""
        with self.console.capture() as captured:
            for each in lines:
                self.console.print(each, no_wrap=True, overflow="ellipsis")
        return captured.get().split("\n")[:-1]

    def choose(
        self,
        options: Sequence[str],
        hint: str = "",
        *,
        chosen: int = 0,
        words: Sequence[str] = (),
        is_numbered: bool = True,
    ) -> Entry:
        """An option's place, also if its number was shown and typed; or other text; or None."""
        completions = list(filter(str.isprintable, words))
        shown = Menu(list(map(printable, options)), hint, words=completions, chosen=chosen, is_numbered=is_numbered)
        entry = self.screen.read(shown)
        numbers = [str(number + 1) for number in range(len(options))] if is_numbered else []
        return numbers.index(entry) if entry in numbers and entry not in options else entry

    def pick(self, question: str, options: Sequence[str], chosen: int = 0) -> int | None:
        """Where only an option will do. It may be typed by its first letters."""
        self.tell(question, "bold")
        while isinstance(entry := self.choose(options, chosen=chosen), str):
            if len(begun := [each for each in options if each.lower().startswith(entry.lower())]) == 1:
                entry = options.index(begun[0])
                break
            if " " in entry or is_command(entry):
                self.screen.offer(entry)  # it was meant for the prompt
                return None
            self.tell("Choose one of these, or press Esc.", "yellow")
        if entry is not None:
            self.tell(f"  {options[entry]}", "cyan")
        return entry

    def ask(self, question: str, hint: str = "", *, secret: bool = False) -> str | None:
        self.tell(question, "bold")
        entry = self.screen.read(Menu(hint=hint, secret=secret))
        if entry and not secret:
            self.tell(f"  {entry}", "cyan")
        return None if entry is None else str(entry)

    def _wrapped(self, text: Text) -> list[Text]:
        """Between words, and under the line's own indentation."""
        rows = []
        for each in text.split(allow_blank=True):
            each.expand_tabs()
            indent = min(len(each.plain) - len(each.plain.lstrip(" │›>?")), self.console.width // 3)
            if each.cell_len <= self.console.width:
                rows.append(each)
                continue
            first, *more = each[indent:].wrap(self.console, self.console.width - indent)
            rows += [each[:indent] + first, *(Text(" " * indent) + row for row in more)]
        return rows
