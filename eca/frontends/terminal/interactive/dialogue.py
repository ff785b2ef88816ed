"""Prints to the terminal's scrollback, and asks the user questions."""

from collections.abc import Iterable, Sequence
from typing import IO, cast

from rich.console import Console
from rich.text import Text

from eca.frontends.terminal.escaping import printable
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

    def print(self, text: str, style: str = "") -> None:
        self.show([line((text, style))])

    def warn(self, text: str) -> None:
        self.show([line(("Warning: ", "yellow"), text)])

    def to_ansi(self, lines: Iterable[Text]) -> list[str]:
        """Render lines as strings with ANSI colour codes, which is the form that the live area takes."""
        with self.console.capture() as captured:
            for each in lines:
                self.console.print(each, no_wrap=True, overflow="ellipsis")
        return captured.get().split("\n")[:-1]

    def choose(
        self,
        options: Sequence[str],
        hint: str = "",
        *,
        selected: int | None = 0,
        completions: Sequence[str] = (),
        is_numbered: bool = True,
    ) -> Entry:
        """Show a menu that also accepts free text.

        Returns the index of the option that was selected or whose displayed number was typed, or else the typed text.
        Returns None if the user cancels.
        """
        completions = list(filter(str.isprintable, completions))
        menu = Menu(
            list(map(printable, options)), hint, completions=completions, selected=selected, is_numbered=is_numbered
        )
        entry = self.screen.read(menu)
        numbers = [str(number + 1) for number in range(len(options))] if is_numbered else []
        return numbers.index(entry) if entry in numbers and entry not in options else entry

    def pick(self, question: str, options: Sequence[str], selected: int = 0) -> int | None:
        """Ask the user to pick one option, and return its index, or None if the user cancels.

        Typing the first letters of an option also picks it.
        """
        self.print(question, "bold")
        while isinstance(entry := self.choose(options, selected=selected), str):
            if len(matches := [each for each in options if each.lower().startswith(entry.lower())]) == 1:
                entry = options.index(matches[0])
                break
            if " " in entry or self.screen.completer.is_command(entry):
                self.screen.prefill(entry)  # the text was meant for the prompt, not for this menu
                return None
            self.print("Choose one of these, or press Esc.", "yellow")
        if entry is not None:
            self.print(f"  {options[entry]}", "cyan")
        return entry

    def confirm(self, question: str, *, default: bool = False) -> bool:
        """Ask for yes or no. They have the numbers that they have in an approval, whichever is the default."""
        return self.pick(question, ["Yes", "No"], selected=0 if default else 1) == 0

    def ask(self, question: str, hint: str = "", *, secret: bool = False) -> str | None:
        """Ask for a line of text. Returns None if the user cancels."""
        self.print(question, "bold")
        entry = self.screen.read(Menu(hint=hint, secret=secret))
        if entry and not secret:
            self.print(f"  {entry}", "cyan")
        return None if entry is None else str(entry)

    def _wrapped(self, text: Text) -> list[Text]:
        """Wrap text between words, and indent each continuation row to match the start of its line."""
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
