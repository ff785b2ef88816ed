import os
import select
import subprocess
import sys
import time

import pytest

from eca.core.errors import UsageError
from eca.frontends.commands import stdin
from eca.frontends.commands.shared import read_task
from tests.support.model import DONE


@pytest.fixture
def pipe_from(monkeypatch):
    """Pipes a shell script's output to this process."""
    writers = []

    def start(script):
        writers.append(subprocess.Popen(["sh", "-c", script], stdout=subprocess.PIPE))
        monkeypatch.setattr(sys, "stdin", writers[-1].stdout)

    yield start
    for writer in writers:
        with writer:
            writer.kill()


def test_piped_text_reaches_the_model_after_the_task(world):
    world.run([DONE], task="Explain this", stdin="\ufeff  café\r\nfailed\r\n".encode())
    assert "Explain this\n\n<stdin>\n  café\nfailed\n</stdin>" in world.model.prompt


def test_text_that_has_begun_is_read_to_its_end(pipe_from, monkeypatch):
    monkeypatch.setattr(stdin, "WAIT_SECONDS", 0.2)
    pipe_from(r"printf 'caf\303'; sleep .5; printf '\251'")
    select.select([sys.stdin], [], [])
    os.set_blocking(sys.stdin.fileno(), False)
    assert "café" in read_task("Explain")


def test_a_silent_pipe_is_left_with_a_warning_but_a_dash_waits(pipe_from, monkeypatch, capsys):
    monkeypatch.setattr(stdin, "WAIT_SECONDS", 0.01)
    pipe_from("sleep 1; printf late")
    assert read_task("Explain") == "Explain" and "`-`" in capsys.readouterr().err
    assert read_task("-") == "late"


def test_a_terminal_dev_null_and_a_closed_stdin_cost_no_wait(monkeypatch, capsys):
    began, (keyboard, terminal) = time.monotonic(), os.openpty()
    # nohup leaves /dev/null open for writing only.
    with open(keyboard), open(terminal) as tty, open(os.devnull) as null, open(os.devnull, "w") as nohup:  # noqa: PTH123
        for stream in (tty, null, nohup, None):
            monkeypatch.setattr(sys, "stdin", stream)
            assert read_task("Explain") == "Explain"
    assert time.monotonic() - began < stdin.WAIT_SECONDS and not capsys.readouterr().err


@pytest.mark.parametrize("task", ["-", "Explain"])
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("exec yes", "over 1,000,000 characters"),
        (r"printf 'ok\ncaf\351'", "UTF-8 text: line 2 has the byte 0xE9"),
        (r"printf '\377\376h\0i\0'", "UTF-8 text: line 1 has the byte 0xFF"),
        (r"printf 'h\0i\0'", "UTF-8 text: it has NUL bytes"),
    ],
)
def test_endless_text_and_other_encodings_are_refused(pipe_from, task, script, cause):
    pipe_from(script)
    with pytest.raises(UsageError, match=cause):
        read_task(task)


def test_an_argument_that_is_not_utf8_is_refused():
    with pytest.raises(UsageError, match="the task as UTF-8"):
        read_task(os.fsdecode(b"caf\xe9"))
