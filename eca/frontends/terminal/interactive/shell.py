"""Runs a `!command` for the user, and keeps its output until the next message takes it to the model."""

import codecs
import os
import re
import select
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from eca.config.settings import Settings
from eca.core.errors import UsageError
from eca.core.text import uncoloured, valid_unicode
from eca.frontends.terminal.cards import CommandOutput
from eca.frontends.terminal.interactive.dialogue import Dialogue
from eca.processes.environment import command_environment

_HEAD_CHARS, _TAIL_CHARS = 3000, 6000
_MAX_COMMANDS = 5
_MAX_READS_AFTER_EXIT = 32
_REPORT = re.compile(r"\n\n(<user_command>\n.*?\n</user_command>)", re.DOTALL)


class Shell:
    def __init__(self, dialogue: Dialogue) -> None:
        self._dialogue = dialogue
        self._reports: list[str] = []  # of the commands that the model has not been told of

    def run(self, command: str, workspace: Path, settings: Settings) -> None:
        if not command or "\0" in command:
            raise UsageError("Follow ! with a shell command, as in: !git status")
        dialogue, live = self._dialogue, self._dialogue.screen.live
        shown, kept, ending = CommandOutput(first=200, last=20), _Excerpt(), "Stopped by the user"
        with (
            suppress(KeyboardInterrupt),
            _started(command, workspace, settings.secret) as process,
            dialogue.screen.working("Running your command"),
        ):
            for text in _without_key(_output(process), settings):
                kept.add(text)
                lines = shown.add(text)
                live.tail = partial(dialogue.to_ansi, shown.tail)
                dialogue.show(lines)
            ending = f"Exit code {process.wait()}"
        live.tail = tuple
        dialogue.show(shown.end())
        dialogue.print(f"  {ending}. The model gets this with your next message.", "dim")
        report = f"The user ran this command in their own shell:\n$ {command}\n{kept}\n{ending}."
        report = settings.redact(valid_unicode(uncoloured(report))).replace("</user_command>", "<\\/user_command>")
        self._reports = [*self._reports, f"<user_command>\n{report}\n</user_command>"][-_MAX_COMMANDS:]

    def with_reports(self, message: str) -> str:
        """The message, followed by the commands that the model has not been told of."""
        return "\n\n".join([message, *self._reports])

    @contextmanager
    def reports_as_files(self, *, is_wanted: bool) -> Iterator[list[Path]]:
        """Yield those commands as a file to attach, so that they stay out of the task's text and arguments."""
        if not (is_wanted and self._reports):
            yield []
            return
        with tempfile.TemporaryDirectory(prefix="eca-") as folder:
            (path := Path(folder, "shell-output")).write_text("\n\n".join(self._reports), encoding="utf-8")
            yield [path]

    def mark_sent(self) -> None:
        self._reports = []

    def take_back(self, message: str) -> str:
        """Undo `with_reports` for a message that was withdrawn. Its commands then go with the next message."""
        self._reports = [*_REPORT.findall(message), *self._reports]
        return without_reports(message)


def without_reports(message: str) -> str:
    return _REPORT.sub("", message)


class _Excerpt:
    """The start and the end of an output of any length."""

    def __init__(self) -> None:
        self._head = self._tail = ""
        self._length = 0

    def add(self, text: str) -> None:
        room = _HEAD_CHARS - len(self._head)
        self._head, self._tail = self._head + text[:room], (self._tail + text[room:])[-_TAIL_CHARS:]
        self._length += len(text)

    def __str__(self) -> str:
        cut = self._length - len(self._head) - len(self._tail)
        gap = f"\n[... {cut:,} characters cut ...]\n" if cut else ""
        return f"{self._head}{gap}{self._tail}".rstrip()


@contextmanager
def _started(command: str, workspace: Path, secret: str) -> Iterator[subprocess.Popen[bytes]]:
    """Start the command without a terminal. If the block fails, stop the command and all that it started."""
    with subprocess.Popen(
        [os.environ.get("SHELL") or "sh", "-c", command],
        cwd=workspace,
        env=command_environment(secret),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        try:
            yield process
        except BaseException:
            for number in (signal.SIGINT, signal.SIGKILL):
                with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, number)
                    process.wait(1)
            raise


def _output(process: subprocess.Popen[bytes]) -> Iterator[str]:
    """Yield the output until the shell exits, even if a background process keeps the pipe open."""
    assert process.stdout
    decoder, reads_after_exit = codecs.getincrementaldecoder("utf-8")(errors="replace"), 0
    while reads_after_exit < _MAX_READS_AFTER_EXIT:
        reads_after_exit += process.poll() is not None
        if select.select([process.stdout], [], [], 0 if reads_after_exit else 0.1)[0]:
            if not (data := os.read(process.stdout.fileno(), 2**16)):
                return
            yield decoder.decode(data).replace("\0", "\ufffd")


def _without_key(pieces: Iterator[str], settings: Settings) -> Iterator[str]:
    """Redact the API key, also where it is split between two pieces."""
    held, secret = "", settings.secret
    for piece in pieces:
        text = settings.redact(uncoloured(held + piece))
        size = next((size for size in range(len(secret) - 1, 0, -1) if text.endswith(secret[:size])), 0)
        held = text[len(text) - size :]
        yield text[: len(text) - size]
    yield held
