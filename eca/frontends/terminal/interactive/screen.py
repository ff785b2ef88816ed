"""The prompt's screen, which runs prompt_toolkit in its own thread. The main thread may call its methods."""

import asyncio
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from types import FrameType
from typing import Self

from prompt_toolkit.application import Application, run_in_terminal
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import ThreadedCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.output.color_depth import ColorDepth
from prompt_toolkit.output.vt100 import Vt100_Output

from eca.frontends.terminal.interactive.completer import PromptCompleter
from eca.frontends.terminal.interactive.keys import bindings
from eca.frontends.terminal.interactive.layout import STYLE, layout
from eca.frontends.terminal.interactive.live import LiveArea, Menu, Toolbar

Entry = str | int | None  # typed text, the index of a menu option, or None for a cancelled menu


class ExitPrompt(BaseException):
    """Raised when the user asks to exit the prompt."""


class Screen:
    """Draws the input line and the live area, and passes the user's input to the main thread through `entries`."""

    def __init__(self, mode: str | None) -> None:
        self.live = LiveArea(Toolbar(mode=mode or "code"))
        self.completer = PromptCompleter(self.live)
        self.buffer = Buffer(completer=ThreadedCompleter(self.completer), complete_while_typing=True)
        self.entries = SimpleQueue[Entry]()
        self.had_toolbar_message = self.is_leaving = self.was_terminated = False
        self._intercept: Callable[[str], bool] | None = None
        self._intercept_lock = threading.Lock()
        self._is_stoppable = False
        # Cursor position requests would race with the user's typing, and the layout does not need them.
        output = Vt100_Output.from_pty(sys.stdout, default_color_depth=ColorDepth.from_env())
        output.enable_cpr = False
        self._app = Application[None](
            layout(self.live, self.buffer), STYLE, key_bindings=bindings(self), erase_when_done=True, output=output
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
        """Add text to the scrollback.

        prompt_toolkit's own way of doing this leaves raw mode for a moment, which garbles what the user is typing.
        """

        def print_above() -> None:
            self._app.renderer.erase()
            self._app.output.enable_bracketed_paste()
            self._app.output.write_raw(text)
            self._app.render_counter += 1  # invalidates the text that the layout has cached
            self._app.renderer.render(self._app, self._app.layout)  # redraw at once to avoid flicker

        if text and not self._call_soon(print_above):
            sys.stdout.write(text)

    def flush(self) -> None:
        """Do nothing. Together with `write`, this lets rich use the screen as a file."""

    def read(self, menu: Menu | None = None) -> Entry:
        """Wait for the user's next input, showing `menu` if one is given. Raises ExitPrompt if the user exits."""
        self.live.menu = menu
        self._app.invalidate()
        try:
            entry = None if self.is_leaving else self.entries.get()
        finally:
            self.live.menu = None
        if self.is_leaving:
            raise ExitPrompt
        return entry

    def prefill(self, text: str) -> None:
        """Put text in the input line, unless the user has already started typing."""
        self._call_soon(lambda: None if self.buffer.text else self.buffer.set_document(Document(text)))

    def load_history(self, history: Iterable[str]) -> None:
        """Load earlier messages for the Up and Down keys."""

        def load() -> None:
            for text in history:
                self.buffer.history.append_string(text)
            self.buffer.reset(self.buffer.document)
            self.buffer.start_completion()  # complete what was typed before the completions were installed

        self._call_soon(load)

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

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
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
