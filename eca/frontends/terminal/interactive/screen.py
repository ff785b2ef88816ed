"""The prompt, in a thread of its own. Its methods may be called from the main thread."""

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
from eca.frontends.terminal.interactive.live import Live, Menu, Toolbar

Entry = str | int | None  # text, the place of an option, or nothing for a menu that was left


class ExitPrompt(BaseException):
    """The user has asked to leave."""


class Screen:
    def __init__(self, mode: str | None) -> None:
        self.live = Live(Toolbar(mode=mode or "code"))
        self.vocabulary = PromptCompleter(self.live)
        self.buffer = Buffer(completer=ThreadedCompleter(self.vocabulary), complete_while_typing=True)
        self.entries = SimpleQueue[Entry]()
        self.was_warned = self.is_leaving = self.was_terminated = False
        self._divert: Callable[[str], bool] | None = None
        self._diverting = threading.Lock()
        self._is_stoppable = False
        # Asking where the cursor is would race with what the user types, and the layout does not need to know.
        output = Vt100_Output.from_pty(sys.stdout, default_color_depth=ColorDepth.from_env())
        output.enable_cpr = False
        self._app = Application[None](
            layout(self.live, self.buffer), STYLE, key_bindings=bindings(self), erase_when_done=True, output=output
        )
        self._app.ttimeoutlen, self._app.timeoutlen = 0.05, 0.15  # Esc is also how Alt+Enter begins
        self._app.key_processor.before_key_press += self._before_key
        self._is_up = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> Self:
        signal.signal(signal.SIGINT, self._on_signal)
        signal.signal(signal.SIGTERM, self._on_signal)
        self._thread.start()
        self._is_up.wait()
        return self

    def __exit__(self, *_: object) -> None:
        self._soon(self._app.exit)
        self._thread.join()

    def write(self, text: str) -> None:
        """Add to the scrollback. prompt_toolkit's own way leaves raw mode meanwhile, which garbles what is typed."""

        def print_above() -> None:
            self._app.renderer.erase()
            self._app.output.enable_bracketed_paste()
            self._app.output.write_raw(text)
            self._app.render_counter += 1  # by which the layout caches its text
            self._app.renderer.render(self._app, self._app.layout)  # at once, or it would flicker

        if text and not self._soon(print_above):
            sys.stdout.write(text)

    def flush(self) -> None:
        """With `write`, this makes the screen a file."""

    def read(self, menu: Menu | None = None) -> Entry:
        self.live.menu = menu
        self._app.invalidate()
        try:
            entry = None if self.is_leaving else self.entries.get()
        finally:
            self.live.menu = None
        if self.is_leaving:
            raise ExitPrompt
        return entry

    def offer(self, text: str) -> None:
        """Put text at the prompt, unless the user has begun to type."""
        self._soon(lambda: None if self.buffer.text else self.buffer.set_document(Document(text)))

    def recall(self, history: Iterable[str]) -> None:
        def load() -> None:
            for text in history:
                self.buffer.history.append_string(text)
            self.buffer.reset(self.buffer.document)
            self.buffer.start_completion()  # of what was typed before the words were known

        self._soon(load)

    def lend(self, function: Callable[[], None]) -> None:
        """Give the terminal to another program."""

        async def lent() -> None:
            await run_in_terminal(function, in_executor=True)

        assert self._app.loop
        asyncio.run_coroutine_threadsafe(lent(), self._app.loop).result()

    @contextmanager
    def working(self, activity: str, divert: Callable[[str], bool] | None = None) -> Iterator[None]:
        """Show the spinner, and let Esc raise KeyboardInterrupt, once. `divert` may take what is typed meanwhile."""
        self.live.activity, self.live.began, self._divert = activity, time.monotonic(), divert
        try:
            self._is_stoppable = True
            yield
        finally:
            self._is_stoppable = False
            with self._diverting:
                self.live.began = self._divert = None
            self._app.invalidate()

    def deliver(self, entry: Entry) -> None:
        self.live.menu = None
        with self._diverting:
            if not (isinstance(entry, str) and self._divert and self._divert(entry)):
                self.entries.put(entry)

    def stop_work(self) -> bool:
        """Whether there was any."""
        if self._is_stoppable:
            self.live.activity = "Stopping"
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        return self.live.began is not None

    def leave(self) -> None:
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
        self.was_warned, toolbar.message = bool(toolbar.message), ""

    def _run(self) -> None:
        async def tick() -> None:
            self._is_up.set()
            while True:
                await asyncio.sleep(0.1)
                if self.live.began is not None:
                    self._app.invalidate()

        def begin() -> None:
            self._app.create_background_task(tick())

        try:
            self._app.run(pre_run=begin, handle_sigint=False)
        except EOFError:
            pass  # the terminal has gone
        finally:
            self._is_up.set()
            self.leave()

    def _soon(self, function: Callable[[], object]) -> bool:
        """Call it in the prompt's thread. False if that has ended."""
        if not (self._app.is_running and (loop := self._app.loop)):
            return False
        loop.call_soon_threadsafe(function, context=self._app.context)
        return True
