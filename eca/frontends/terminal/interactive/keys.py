"""The prompt's key bindings. All other keys keep prompt_toolkit's defaults, which follow readline."""

from collections.abc import Callable
from typing import Protocol

from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, is_searching
from prompt_toolkit.input.ansi_escape_sequences import ANSI_SEQUENCES
from prompt_toolkit.key_binding import ConditionalKeyBindings, KeyBindings, KeyBindingsBase, KeyPressEvent
from prompt_toolkit.key_binding.bindings.named_commands import get_by_name
from prompt_toolkit.keys import Keys

from eca.frontends.terminal.interactive.input_line import InputLine
from eca.frontends.terminal.interactive.live import LiveArea

# Treat Shift+Enter as Alt+Enter, in the terminals that distinguish it from Enter.
ANSI_SEQUENCES.update(dict.fromkeys(("\x1b[13;2u", "\x1b[27;2;13~"), (Keys.Escape, Keys.ControlM)))


class KeyTarget(Protocol):
    """The parts of the screen that keys act on."""

    live: LiveArea
    input: InputLine
    had_toolbar_message: bool
    withdraw: Callable[[], None]

    def submit(self, entry: str | int | None) -> None: ...
    def stop_work(self) -> bool: ...
    def leave(self) -> None: ...
    def open_editor(self) -> None: ...


def bindings(screen: KeyTarget) -> KeyBindingsBase:
    """During a search of the history, the keys keep their defaults."""
    keys, live, buffer = KeyBindings(), screen.live, screen.input.buffer
    is_choosing = Condition(lambda: bool(live.menu and live.menu.options and not buffer.text))
    _bind_editing(keys, screen)

    @keys.add("enter")
    def _send(event: KeyPressEvent) -> None:
        if buffer.complete_state and (picked := buffer.complete_state.current_completion):
            buffer.apply_completion(picked)
            if picked.text.startswith("@"):
                buffer.insert_text(" ")
                return
        if buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.insert_text("\n")
        elif (menu := live.menu) and is_choosing():
            if menu.selected is not None:
                screen.submit(menu.selected)
        elif buffer.text.strip() or menu:
            screen.submit(screen.input.take(remember=not menu))

    @keys.add(
        "up", filter=Condition(lambda: bool(live.queued or live.was_delivered) and not buffer.text) & ~is_choosing
    )
    def _withdraw(event: KeyPressEvent) -> None:
        screen.withdraw()

    @keys.add("up", filter=is_choosing)
    @keys.add("down", filter=is_choosing)
    def _move(event: KeyPressEvent) -> None:
        if menu := live.menu:
            menu.move(-1 if event.key_sequence[0].key is Keys.Up else 1)

    @keys.add("s-tab")
    def _next_mode(event: KeyPressEvent) -> None:
        live.toolbar.cycle_mode()

    @keys.add("escape")
    def _cancel(event: KeyPressEvent) -> None:
        if buffer.complete_state:
            buffer.cancel_completion()
        elif menu := live.menu:
            if menu.secret:
                buffer.reset()
            screen.submit(None)
        else:
            screen.stop_work()

    @keys.add("c-c")
    def _interrupt(event: KeyPressEvent) -> None:
        if screen.stop_work():
            return
        if buffer.text:
            buffer.reset()
        elif live.menu:
            screen.submit(None)
        elif screen.had_toolbar_message:
            screen.leave()
        else:
            live.toolbar.message = "Press Ctrl-C again, or Ctrl-D, to exit."

    @keys.add("c-d", filter=Condition(lambda: not buffer.text))
    def _exit(event: KeyPressEvent) -> None:
        screen.leave()

    @keys.add("c-z")
    def _suspend(event: KeyPressEvent) -> None:
        event.app.suspend_to_background()

    return ConditionalKeyBindings(keys, ~is_searching)


def _bind_editing(keys: KeyBindings, screen: KeyTarget) -> None:
    line, buffer = screen.input, screen.input.buffer
    is_secret = Condition(lambda: bool((menu := screen.live.menu) and menu.secret))

    @keys.add("escape", "enter")
    def _insert_newline(event: KeyPressEvent) -> None:
        buffer.insert_text("\n")

    @keys.add(Keys.BracketedPaste)
    def _paste(event: KeyPressEvent) -> None:
        line.paste(event.data, may_collapse=not is_secret())

    @keys.add("c-g", filter=~is_secret)
    @keys.add("c-x", "c-e", filter=~is_secret)
    def _edit(event: KeyPressEvent) -> None:
        screen.open_editor()

    @keys.add("c-e", filter=~is_secret)
    def _end_of_line_or_edit(event: KeyPressEvent) -> None:
        """The time limit of a key sequence is short, for the sake of Esc, so Ctrl-X usually arrives by itself."""
        if [each.key for each in event.previous_key_sequence] == [Keys.ControlX]:
            screen.open_editor()
        else:
            get_by_name("end-of-line").call(event)

    def treat_marker_as_one_character(key: str, offset: int, *, deletes: bool) -> None:
        def span() -> tuple[int, int] | None:
            return line.pastes.marker_at(buffer.text, buffer.cursor_position + offset)

        @keys.add(key, filter=Condition(lambda: span() is not None))
        def _act(event: KeyPressEvent) -> None:
            start, end = span() or (0, 0)
            if deletes:
                buffer.document = Document(buffer.text[:start] + buffer.text[end:], start)
            else:
                buffer.cursor_position = start if offset else end

    for key, offset in {"backspace": -1, "c-w": -1, "delete": 0, "left": -1, "right": 0}.items():
        treat_marker_as_one_character(key, offset, deletes=key not in ("left", "right"))
