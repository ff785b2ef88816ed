"""What each key does. All others are prompt_toolkit's own, which are readline's."""

from typing import Protocol

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition
from prompt_toolkit.input.ansi_escape_sequences import ANSI_SEQUENCES
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys

from eca.frontends.terminal.interactive.live import Live

# Shift+Enter, from the terminals that tell it from Enter.
ANSI_SEQUENCES.update(dict.fromkeys(("\x1b[13;2u", "\x1b[27;2;13~"), (Keys.Escape, Keys.ControlM)))


class KeyTarget(Protocol):
    """The parts of the screen that keys act on."""

    live: Live
    buffer: Buffer
    was_warned: bool

    def deliver(self, entry: str | int | None) -> None: ...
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
            screen.deliver(live.menu.chosen)
        elif (text := buffer.text.strip()) or live.menu:
            buffer.reset(append_to_history=not live.menu)
            screen.deliver(text)

    @keys.add("escape", "enter")
    def _break_the_line(event: KeyPressEvent) -> None:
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
    def _back_out(event: KeyPressEvent) -> None:
        if buffer.complete_state:
            buffer.cancel_completion()
        elif live.menu:
            if live.menu.secret:
                buffer.reset()
            screen.deliver(None)
        else:
            screen.stop_work()

    @keys.add("c-c")
    def _interrupt(event: KeyPressEvent) -> None:
        if screen.stop_work():
            return
        if buffer.text:
            buffer.reset()
        elif live.menu:
            screen.deliver(None)
        elif screen.was_warned:
            screen.leave()
        else:
            live.toolbar.message = "Press Ctrl-C again, or Ctrl-D, to leave."

    @keys.add("c-d", filter=Condition(lambda: not buffer.text))
    def _leave(event: KeyPressEvent) -> None:
        screen.leave()

    @keys.add("c-z")
    def _suspend(event: KeyPressEvent) -> None:
        event.app.suspend_to_background()

    return keys
