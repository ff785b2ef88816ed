"""The prompt's screen, which runs prompt_toolkit in its own thread. The main thread may call its methods."""

import asyncio
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from types import FrameType
from typing import Self

from prompt_toolkit.application import Application, run_in_terminal
from prompt_toolkit.output.color_depth import ColorDepth
from prompt_toolkit.output.vt100 import Vt100_Output

from eca.frontends.terminal.interactive.completer import PromptCompleter
from eca.frontends.terminal.interactive.input_line import InputLine
from eca.frontends.terminal.interactive.keys import bindings
from eca.frontends.terminal.interactive.layout import STYLE, layout
from eca.frontends.terminal.interactive.live import LiveArea, Menu, Toolbar

Entry = str | int | None  # typed text, the index of a menu option, or None for a cancelled menu
_CHECK_SECONDS = 0.2


class ExitPrompt(BaseException):
    """Raised when the user asks to exit the prompt."""


class Screen:
    """Draws the input line and the live area, and passes the user's input to the main thread through `entries`."""

    def __init__(self, mode: str | None) -> None:
        self.live = LiveArea(Toolbar(mode=mode or "code"))
        self.completer = PromptCompleter(self.live)
        self.input = InputLine(self.completer)
        self.withdraw: Callable[[], None] = lambda: None  # takes the queued messages back
        self.entries = SimpleQueue[Entry]()
        self.had_toolbar_message = self.is_leaving = self.was_terminated = False
        self._intercept: Callable[[str], bool] | None = None
        self._intercept_lock = threading.Lock()
        self._is_stoppable = False
        self._check: Callable[[], None] | None = None
        self._held: list[str] | None = None  # the output that waits while the user's editor has the terminal
        # Cursor position requests would race with the user's typing, and the layout does not need them.
        output = Vt100_Output.from_pty(sys.stdout, default_color_depth=ColorDepth.from_env())
        output.enable_cpr = False
        self._app = Application[None](
            layout(self.live, self.input.buffer),
            STYLE,
            key_bindings=bindings(self),
            erase_when_done=True,
            output=output,
        )
        self._app.ttimeoutlen, self._app.timeoutlen = 0.05, 0.15  # Esc is also how Alt+Enter begins
        self._app.key_processor.before_key_press += self._before_key
        self._is_ready = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> Self:
        signal.signal(signal.SIGINT, self._on_signal)
        signal.signal(signal.SIGTERM, self._on_signal)
        self._thread.start()
        self._is_ready.wait()
        return self

    def __exit__(self, *_: object) -> None:
        self._call_soon(self._app.exit)
        self._thread.join()

    def write(self, text: str) -> None:
        """Add text to the scrollback."""
        if text and not self._call_soon(lambda: self._print_above(text)):
            sys.stdout.write(text)

    def flush(self) -> None:
        """Do nothing. Together with `write`, this lets rich use the screen as a file."""

    def read(self, menu: Menu | None = None) -> Entry:
        """Wait for the user's next input, showing `menu` if one is given. Raises ExitPrompt if the user exits."""
        self.live.menu = menu
        self._app.invalidate()
        try:
            entry = None if self.is_leaving else self._next_entry()
        finally:
            self.live.menu = None
        if self.is_leaving:
            raise ExitPrompt
        return entry

    @contextmanager
    def checking(self, check: Callable[[], None]) -> Iterator[None]:
        """Make `read` call `check` several times a second. An exception from `check` ends the wait for input."""
        self._check = check
        try:
            yield
        finally:
            self._check = None

    def prefill(self, text: str) -> None:
        """Put text in the input line, above anything that the user has typed."""
        self._call_soon(lambda: self.input.put(text))

    def load_history(self, history: Iterable[str]) -> None:
        """Load earlier messages for the Up and Down keys."""
        self._call_soon(lambda: self.input.load_history(history))

    def open_editor(self) -> None:
        """Edit the input in the user's editor. A run goes on meanwhile, and its output is printed afterwards."""

        async def edit() -> None:
            try:
                self.live.toolbar.message = await self.input.edit()
            finally:
                held, self._held = self._held or [], None
            self._print_above("".join(held))

        if self._held is None:
            self._held = []
            self._app.create_background_task(edit())

    def suspend_for(self, function: Callable[[], None]) -> None:
        """Suspend the prompt while `function` uses the terminal, for example to run an editor."""

        async def run() -> None:
            await run_in_terminal(function, in_executor=True)

        assert self._app.loop
        asyncio.run_coroutine_threadsafe(run(), self._app.loop).result()

    @contextmanager
    def working(self, activity: str, intercept: Callable[[str], bool] | None = None) -> Iterator[None]:
        """Show the spinner, and let Esc raise KeyboardInterrupt once.

        `intercept` is called with any text that is submitted meanwhile. If it returns True, the text is not added to
        `entries`.
        """
        self.live.activity, self.live.started_at, self._intercept = activity, time.monotonic(), intercept
        try:
            self._is_stoppable = True
            yield
        finally:
            self._is_stoppable = False
            with self._intercept_lock:
                self.live.started_at = self._intercept = None
            self._app.invalidate()

    def submit(self, entry: Entry) -> None:
        """Pass the user's input to the interceptor, or else to the main thread."""
        self.live.menu = None
        with self._intercept_lock:
            if not (isinstance(entry, str) and self._intercept and self._intercept(entry)):
                self.entries.put(entry)

    def stop_work(self) -> bool:
        """Interrupt the work in progress, and return whether there was any."""
        if self._is_stoppable:
            self.live.activity = "Stopping"
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        return self.live.started_at is not None

    def leave(self) -> None:
        """Stop any work, and make `read` raise ExitPrompt."""
        self.is_leaving = True
        self.stop_work()
        self.entries.put(None)

    def _next_entry(self) -> Entry:
        while True:
            try:
                return self.entries.get(timeout=_CHECK_SECONDS if self._check else None)
            except Empty:
                pass
            try:
                if self._check:
                    self._check()
            except Exception:
                self._close_menu()
                if self.entries.empty():  # otherwise the reply came first, and must not be left for another question
                    raise

    def _close_menu(self) -> None:
        """Close the menu between two key presses, and move a half-typed reply to the history."""
        is_closed = threading.Event()

        def close() -> None:
            if self.live.menu:
                self.live.menu = None
                self.input.take(remember=True)
            is_closed.set()

        if self._call_soon(close):
            is_closed.wait(1)

    def _print_above(self, text: str) -> None:
        """Print without prompt_toolkit's own method, which leaves raw mode and so garbles what the user is typing."""
        if self._held is not None:
            self._held.append(text)
            return
        self._app.renderer.erase()
        self._app.output.enable_bracketed_paste()
        self._app.output.write_raw(text)
        self._app.render_counter += 1  # invalidates the text that the layout has cached
        self._app.renderer.render(self._app, self._app.layout)  # redraw at once to avoid flicker

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if number == signal.SIGINT and self._held is not None:
            return  # the user pressed Ctrl-C in the editor
        if number == signal.SIGTERM:
            self.is_leaving = self.was_terminated = True
            self.entries.put(None)
        if self._is_stoppable:
            self._is_stoppable = False
            raise KeyboardInterrupt

    def _before_key(self, _: object) -> None:
        toolbar = self.live.toolbar
        self.had_toolbar_message, toolbar.message = bool(toolbar.message), ""

    def _run(self) -> None:
        async def tick() -> None:
            self._is_ready.set()
            while True:
                await asyncio.sleep(0.1)
                if self.live.started_at is not None:
                    self._app.invalidate()

        def begin() -> None:
            self._app.create_background_task(tick())

        try:
            self._app.run(pre_run=begin, handle_sigint=False)
        except EOFError:
            pass  # the terminal was closed
        finally:
            self._is_ready.set()
            self.leave()

    def _call_soon(self, function: Callable[[], object]) -> bool:
        """Schedule `function` in the screen's thread. Returns False if that thread has ended."""
        if not (self._app.is_running and (loop := self._app.loop)):
            return False
        loop.call_soon_threadsafe(function, context=self._app.context)
        return True
