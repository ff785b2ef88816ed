"""The prompt's key bindings. All other keys keep prompt_toolkit's defaults, which follow readline."""

from typing import Protocol

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition
from prompt_toolkit.input.ansi_escape_sequences import ANSI_SEQUENCES
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys

from eca.frontends.terminal.interactive.live import LiveArea

# Treat Shift+Enter as Alt+Enter, in the terminals that distinguish it from Enter.
ANSI_SEQUENCES.update(dict.fromkeys(("\x1b[13;2u", "\x1b[27;2;13~"), (Keys.Escape, Keys.ControlM)))


class KeyTarget(Protocol):
    """The parts of the screen that keys act on."""

    live: LiveArea
    buffer: Buffer
    had_toolbar_message: bool

    def submit(self, entry: str | int | None) -> None: ...
    def stop_work(self) -> bool: ...
    def leave(self) -> None: ...


def bindings(screen: KeyTarget) -> KeyBindings:
    keys, live, buffer = KeyBindings(), screen.live, screen.buffer
    is_choosing = Condition(lambda: bool(live.menu and live.menu.options and not buffer.text))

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
        elif live.menu and is_choosing():
            screen.submit(live.menu.selected)
        elif (text := buffer.text.strip()) or live.menu:
            buffer.reset(append_to_history=not live.menu)
            screen.submit(text)

    @keys.add("escape", "enter")
    def _insert_newline(event: KeyPressEvent) -> None:
        buffer.insert_text("\n")

    @keys.add("up", filter=is_choosing)
    @keys.add("down", filter=is_choosing)
    def _move(event: KeyPressEvent) -> None:
        assert live.menu
        live.menu.move(-1 if event.key_sequence[0].key is Keys.Up else 1)

    @keys.add("s-tab")
    def _next_mode(event: KeyPressEvent) -> None:
        live.toolbar.cycle_mode()

    @keys.add("escape")
    def _cancel(event: KeyPressEvent) -> None:
        if buffer.complete_state:
            buffer.cancel_completion()
        elif live.menu:
            if live.menu.secret:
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

    return keys
