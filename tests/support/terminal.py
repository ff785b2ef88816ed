"""The real program in a pseudo-terminal, with an emulator that shows what a person would see."""

import sys
import time

import pexpect
import pyte

from tests.support.world import PATIENCE

ENTER, ESC, UP, DOWN, TAB, SHIFT_TAB, CTRL_C, CTRL_D = "\r", "\x1b", "\x1b[A", "\x1b[B", "\t", "\x1b[Z", "\x03", "\x04"


class Terminal:
    def __init__(self, world, *arguments, columns=80, **variables):
        self.raw = ""
        self._screen = pyte.HistoryScreen(columns, 30, history=10_000)
        self._stream = pyte.Stream(self._screen)
        environment = world.env | {"TERM": "xterm-256color"} | variables
        options = {"cwd": world.work, "env": environment, "encoding": "utf-8", "dimensions": (30, columns)}
        self.process = pexpect.spawn(sys.executable, ["-m", "eca", *arguments], **options)
        self.see("\n>")

    def close(self):
        self.process.close(force=True)

    @property
    def lines(self):
        """The scrollback, then the screen."""
        rows = [*self._screen.history.top, *(self._screen.buffer[y] for y in range(self._screen.lines))]
        text = "\n".join("".join(row[x].data for x in range(self._screen.columns)).rstrip() for row in rows)
        return text.rstrip().split("\n")

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def toolbar(self):
        return self.lines[-1] if self.lines[-2:-1] and self.lines[-2].startswith("─") else ""

    def type(self, keys):
        self.process.send(keys)
        return self

    def say(self, text):
        return self.type(text + ENTER)

    def see(self, text, times=1):
        return self.until(lambda: self.text.count(text) >= times)

    def idle(self):
        return self.until(lambda: self.toolbar and "Esc stops" not in self.text)

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while self._read() or not condition():
            if condition():
                break
            assert time.monotonic() < deadline and self.process.isalive(), self.text
        return self

    def leave(self, keys=CTRL_D):
        """Returns the exit code."""
        self.type(keys).until(lambda: not self.process.isalive())
        assert "Traceback" not in self.raw, self.text
        return self.process.exitstatus

    def _read(self):
        try:
            data = self.process.read_nonblocking(65_536, timeout=0.05)
        except (pexpect.TIMEOUT, pexpect.EOF):
            return False
        self.raw += data
        self._stream.feed(data)
        return True
