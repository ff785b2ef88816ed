import re
from contextlib import ExitStack

import pyte
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eca.frontends.terminal.escaping import printable
from tests.support.model import DONE, bash, call, say
from tests.support.terminal import CTRL_D, Pty
from tests.support.world import BUGGY, CHECK

FIX = call("edit", path="calc.py", old_string="x + 2", new_string="x * 2")


@pytest.fixture
def in_a_terminal(world):
    with ExitStack() as opened:
        yield lambda *arguments: opened.enter_context(Pty(world, arguments, {"TERM": "xterm", "NO_COLOR": "1"}))


def test_piped_the_answer_goes_to_stdout_and_progress_to_stderr(world):
    world.write(BUGGY)
    world.model.play(say("Let me fix it.") + FIX, say("Fixed."))
    ended = world.eca("run", "Fix it", "--verify", CHECK)
    assert ended.out == "Fixed.\n" and "Fixed." not in ended.err
    assert all(part in ended.err for part in ("Let me fix it.", "edit calc.py", "+    return x * 2", "check passed"))


def test_long_output_shows_its_ends_and_escapes_show_as_text(world):
    world.model.play(bash(r"printf '\033]0;title\007[bold]x\n'; seq 1000 1100"), say("\x1b[2J[red]done"))
    ended = world.eca("run", "Task", "--yes")
    assert "\x1b" not in ended.out + ended.err and ended.out == "\\x1b[2J[red]done\n"
    assert "[bold]x" in ended.err and "│ 1100" in ended.err and "│ 1050" not in ended.err


def test_a_person_answers_inline(world, in_a_terminal):
    ask = call("ask_selection", question="Colour?", options=["red", "blue"])
    world.model.play(
        ask, bash("touch ../a"), bash("touch ../b"), bash("touch ../c"), bash("touch ../d"), say("All set.")
    )
    terminal = in_a_terminal("run", "Task")
    dialogue = [("2. blue", "2"), ("touch ../a", ""), ("[y]es", "y"), ("touch ../b", "n"), ("why", "not b")]
    for expected, typed in [*dialogue, ("[a]lways allow `touch`", "a")]:
        terminal.expect_exact(expected)
        if typed:
            terminal.sendline(typed)
    pyte.Stream(screen := pyte.Screen(80, 24)).feed(terminal.read())
    assert terminal.wait() == 0 and "".join(screen.display).count("All set.") == 1
    assert [world.read(f"../{name}") for name in "abcd"] == ["", None, "", ""]
    assert "blue" in world.model.results[0] and "not b" in world.model.results[2]


def test_leaving_a_prompt_parks_the_thread(world, in_a_terminal):
    world.model.play(bash("touch a"), DONE)
    terminal = in_a_terminal("run", "Task", "--thread", "t")
    terminal.expect_exact("[y]es")
    terminal.send(CTRL_D)
    assert "eca approve t" in terminal.read() and terminal.wait() == 3
    assert "Run `touch a`?" in world.eca("show", "t").out


@given(st.text(st.characters(max_codepoint=0xFFFF)))
def test_printable_text_holds_no_control_character(text):
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f]", printable(text).encode().decode())


def test_a_wait_can_be_settled_elsewhere_while_run_asks(world, in_a_terminal):
    world.model.play(bash("touch a"), bash("touch b"), bash("touch c"), bash("touch d"), say("All set."))
    terminal = in_a_terminal("run", "Task", "--thread=t", "--verify=true")
    terminal.expect_exact("\a")
    terminal.expect_exact("[y]es")
    terminal.send("y")
    assert world.go("approve").status == "waiting"
    for expected, typed in [("settled elsewhere", None), ("Run `touch b`?", ""), ("[y]es", "2"), ("why", "not b")]:
        terminal.expect_exact(expected)
        if typed is not None:
            terminal.sendline(typed)
    terminal.expect_exact("Run `touch c`?")
    assert "scripted" not in terminal.before
    terminal.sendline("1")
    terminal.expect_exact("Run `touch d`?")
    assert world.go("reject").status == "verified"
    rest = terminal.read()
    assert terminal.wait() == 0 and "All set." in rest and "changed a, c" in rest


def test_the_stages_of_a_workflow_are_answered_here_or_elsewhere(world, in_a_terminal):
    world.model.play(bash("touch a"), bash("touch b"), DONE)
    flow = world.workflow({"id": "make", "task": "Make them"}, {"id": "gate", "approve": "Ship it?"})
    terminal = in_a_terminal("run", "Task", "--thread=t", "--verify=ls", flow)
    terminal.expect_exact("Run `touch a`?")
    terminal.sendline("y")
    terminal.expect_exact("Run `touch b`?")
    assert world.go("approve").status == "waiting"
    terminal.expect_exact("settled elsewhere")
    terminal.expect_exact("Ship it?")
    terminal.expect_exact("[y]es")
    terminal.sendline("y")
    assert "changed a, b" in terminal.read() and terminal.wait() == 0
