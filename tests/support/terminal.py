"""The real program in a pseudo-terminal, with an emulator that shows what a person would see."""

import os
import signal
import termios
import time

import pexpect
import pyte
from pexpect.fdpexpect import fdspawn

from tests.support.process import EcaProcess
from tests.support.world import PATIENCE

ENTER, ESC, UP, DOWN, TAB, SHIFT_TAB, CTRL_C, CTRL_D = "\r", "\x1b", "\x1b[A", "\x1b[B", "\t", "\x1b[Z", "\x03", "\x04"


class Pty(fdspawn):
    """`eca` in a pseudo-terminal, with pexpect's methods for reading and typing."""

    def __init__(self, world, arguments, variables, size=(24, 80), fresh=False):
        ours, theirs = os.openpty()
        termios.tcsetwinsize(ours, size)
        self.process = EcaProcess(arguments, world.work, world.env | variables, [theirs] * 3, fresh=fresh)
        os.close(theirs)
        super().__init__(ours, timeout=PATIENCE, encoding="utf-8")

    def send(self, keys):
        time.sleep(0.05)  # a person does not answer in the instant that a question appears
        return super().send(keys)

    def wait(self):
        return self.process.wait(PATIENCE)

    def close(self):
        self.process.send_signal(signal.SIGKILL)
        self.wait()
        super().close()


class Terminal:
    def __init__(self, world, *arguments, columns=80, fresh=False, **variables):
        self.raw = ""
        self._screen = pyte.HistoryScreen(columns, 30, history=10_000)
        self._stream = pyte.Stream(self._screen)
        self._pty = Pty(world, arguments, {"TERM": "xterm-256color"} | variables, (30, columns), fresh)
        self.process = self._pty.process
        self.see("\n>")

    def close(self):
        self._pty.close()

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
        self._pty.send(keys)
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
            is_alive = self.process.is_alive()  # read first, as the condition may be that it has ended
            if condition():
                break
            assert time.monotonic() < deadline and is_alive, self.text
        return self

    def leave(self, keys=CTRL_D):
        """Returns the exit code."""
        self.type(keys).until(lambda: not self.process.is_alive())
        assert "Traceback" not in self.raw, self.text
        return self.process.wait()

    def _read(self):
        try:
            data = self._pty.read_nonblocking(65_536, timeout=0.05)
        except (pexpect.TIMEOUT, pexpect.EOF):
            return False
        self.raw += data
        self._stream.feed(data)
        return True
